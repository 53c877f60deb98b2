package tests

import (
	"flag"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// debug is the scripts' command of that name.
func debug(ts *testscript.TestScript, targets []*isa.Target, args []string) {
	flags := flag.NewFlagSet("debug", flag.ContinueOnError)
	except := flags.String("except", "", "")
	ts.Check(flags.Parse(args))
	for _, target := range targets {
		if target.Name != *except {
			converse(ts, flags.Arg(0), "--gdb-arg=", func(gdbArgs []string) error {
				return ts.Exec("pnacl", slices.Concat([]string{"run", "--arch", target.Name}, gdbArgs, flags.Args()[1:])...)
			})
		}
	}
}

// gdb is the scripts' command of that name.
func gdb(ts *testscript.TestScript, _ bool, args []string) {
	converse(ts, args[0], "", func(gdbArgs []string) error { return ts.Exec("gdb-multiarch", append(gdbArgs, args[1:]...)...) })
}

// converse has gdb run the commands of a transcript, and compares what each prints with the lines after it.
func converse(ts *testscript.TestScript, transcript, prefix string, start func(gdbArgs []string) error) {
	const separator = "<next>"
	steps := strings.Split("\n"+strings.TrimSpace(ts.ReadFile(transcript)), "\n(gdb) ")[1:]
	log := ts.MkAbs("gdb.log") // it has gdb's errors and results in their order
	args := []string{"-nx", "-batch", "-ex=set logging file " + log, "-ex=set logging overwrite on", "-ex=set logging enabled on"}
	for _, step := range steps {
		command, _, _ := strings.Cut(step, "\n")
		args = append(args, "-ex="+command, "-ex=echo "+separator)
	}
	for i := range args {
		args[i] = prefix + args[i]
	}
	ts.Check(start(args))
	answers := strings.Split(ts.ReadFile(log), separator)
	if len(answers) != len(steps)+1 {
		ts.Fatalf("gdb answered %d of %d commands", len(answers)-1, len(steps))
	}
	for i, step := range steps {
		lines, rest := strings.Split(step, "\n"), answers[i]
		for _, line := range lines[1:] {
			line, isAbsent := strings.CutPrefix(line, "! ")
			pattern := regexp.MustCompile(`(?m)^` + strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*") + `$`)
			found := pattern.FindStringIndex(rest)
			if isAbsent && pattern.MatchString(answers[i]) || !isAbsent && found == nil {
				ts.Fatalf("(gdb) %s\n%s\nbut %s has:\n%s", lines[0], answers[i], transcript, step)
			} else if !isAbsent {
				rest = rest[found[1]:]
			}
		}
	}
}
