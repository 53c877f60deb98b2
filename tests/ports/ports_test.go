package ports

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var (
	all  = flag.Bool("all", false, "run every port, not only the quick ones")
	turn = flag.Int("turn", 0, "move each port on by this many ISAs")
	keep = flag.String("keep", "", "keep each port's build and logs under this `folder`, and use a finished build again")

	inNode   = flag.Bool("node", false, "after wasm32, run the checks in Node.js too")
	sanitize = flag.String("sanitize", "", "build with these `sanitizers`, and fail at any report of theirs")
)

// node stands for wasm32 in Node.js, where an ISA is expected.
const node = "node"

var quickPorts = []string{"zlib", "lua"}

func TestPorts(t *testing.T) {
	testenv.Long(t)
	scripts, err := filepath.Glob("testdata/*.sh")
	if err != nil || len(scripts) == 0 {
		t.Fatal("no ports: ", err)
	}
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for i, script := range scripts {
		name := strings.TrimSuffix(filepath.Base(script), ".sh")
		if !*all && !slices.Contains(quickPorts, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			p := newPort(t, name, workDir(t, name))
			row := []string{name, p.build(t)}
			arches := archesFor(t, i)
			if *inNode {
				arches = append(arches, node)
			}
			for _, arch := range arches {
				if !t.Failed() {
					t.Run(arch, func(t *testing.T) { row = append(row, p.run(t, "check", arch)) })
				}
			}
			others := slices.DeleteFunc(testenv.Arches(t), func(arch string) bool { return slices.Contains(arches, arch) })
			if len(others) > 0 && !t.Failed() {
				t.Run("validate", func(t *testing.T) { row = append(row, p.validate(t, others)) })
			}
			t.Log(row)
			_, _ = fmt.Fprintln(columns, strings.Join(row, "\t"))
		})
	}
	if err := columns.Flush(); err != nil {
		t.Fatal(err)
	}
	t.Logf("CPU seconds; those of an ISA include translation\n%s", &table)
}

// archesFor gives the nth port x86-64 and the next of the other ISAs, unless PNACL_TEST_ARCH chooses.
func archesFor(t *testing.T, n int) []string {
	arches := testenv.Arches(t)
	if os.Getenv("PNACL_TEST_ARCH") != "" || !*all {
		return arches
	}
	others := slices.DeleteFunc(arches, func(arch string) bool { return arch == "x86-64" })
	return []string{"x86-64", others[(n+*turn)%len(others)]}
}

func workDir(t *testing.T, name string) string {
	if *keep == "" {
		return t.TempDir()
	}
	dir, err := filepath.Abs(filepath.Join(*keep, name))
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

type port struct {
	name, script string
	work, dir    string            // for this port and those that it needs; for its own source
	header       map[string]string // the comments at the top of the script
}

var sanitizerReport = regexp.MustCompile(`SUMMARY: \w+Sanitizer`)

var headerLine = regexp.MustCompile(`(?m)^# (source|needs): (\S+)$`)

func newPort(t *testing.T, name, work string) *port {
	script := filepath.Join(testenv.Root(t), "tests", "ports", "testdata", name+".sh")
	text, err := os.ReadFile(script)
	if err != nil {
		t.Fatal(err)
	}
	p := &port{name: name, script: script, work: work, dir: filepath.Join(work, name), header: map[string]string{}}
	for _, match := range headerLine.FindAllStringSubmatch(string(text), -1) {
		p.header[match[1]] = match[2]
	}
	return p
}

// build returns its cell of the table.
func (p *port) build(t *testing.T) string {
	stamp := p.dir + ".built"
	if _, err := os.Stat(stamp); err == nil {
		return "build kept"
	}
	if needed := p.header["needs"]; needed != "" {
		if newPort(t, needed, p.work).build(t); t.Failed() {
			return needed + " FAILED"
		}
	}
	_, err := os.Stat(p.dir)
	if err != nil && p.header["source"] != "" {
		err = os.Rename(testenv.Source(t, p.header["source"]), p.dir)
	} else if err != nil {
		err = os.Mkdir(p.dir, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	cell := p.run(t, "build", "")
	if !t.Failed() {
		if err := os.WriteFile(stamp, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return cell
}

// run calls one of the script's functions, and returns its cell of the table.
func (p *port) run(t *testing.T, function, arch string) string {
	step := strings.TrimSpace(function + " " + arch)
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", `eval "$("$PNACL" env)"; CC+=$FLAG CXX+=$FLAG PNACL_LAUNCHER=${STAND_IN:-$PNACL_LAUNCHER}; . "$0"; "$1"`, p.script, function)
	cmd.Dir = p.dir
	cmd.Env = append(os.Environ(), "PNACL="+testenv.Driver(t), "PNACL_DISTDIR="+testenv.DistDir(t), "PNACL_DEV="+testenv.DevDir(t),
		"PNACL_PREFIX="+filepath.Join(p.work, "prefix"), "PNACL_ARCH="+arch, "DATA="+filepath.Dir(p.script),
		"CLANG="+testenv.Tool(t, "clang"), fmt.Sprint("JOBS=", runtime.GOMAXPROCS(0)), "MAKEFLAGS=", "MAKELEVEL=")
	if cmd.Env = append(cmd.Env, "FLAG="); *sanitize != "" {
		cmd.Env = append(cmd.Env, "FLAG= -fsanitize="+*sanitize)
	}
	if arch == node {
		cmd.Env = append(cmd.Env, "STAND_IN="+filepath.Join(testenv.Root(t), "tests", "testdata", "wasi", "node-launch"))
	}
	output, err := cmd.CombinedOutput()
	if err := os.WriteFile(p.dir+"."+cmp.Or(arch, function)+".log", output, 0o666); err != nil {
		t.Fatal(err)
	}
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	seconds := (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Round(time.Second).Seconds()
	if err == nil && sanitizerReport.Match(output) { // a pipeline may hide the status
		err = errors.New("a sanitizer has reported an error")
	}
	if err != nil {
		t.Errorf("%s %s: %v\n%s", p.name, step, err, output[max(0, len(output)-4000):])
		return fmt.Sprint(step, " FAILED ", seconds)
	}
	return fmt.Sprint(step, " ", seconds)
}
