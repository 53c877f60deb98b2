package ports

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

var all = flag.Bool("all", false, "run every port, not only the quick ones")

var quickPorts = []string{"zlib", "lua"}

func TestPorts(t *testing.T) {
	testenv.Long(t)
	scripts, err := filepath.Glob("testdata/*.sh")
	if err != nil || len(scripts) == 0 {
		t.Fatal("no ports: ", err)
	}
	arches := testenv.Arches(t)
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(columns, "port\tbuild\t%s\n", strings.Join(arches, "\t"))
	for _, script := range scripts {
		name := strings.TrimSuffix(filepath.Base(script), ".sh")
		if !*all && !slices.Contains(quickPorts, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			p := newPort(t, script)
			row := []string{name, p.run(t, "build", "")}
			if !t.Failed() {
				p.wrapPrograms(t)
				for _, arch := range arches {
					row = append(row, p.run(t, "check", arch))
				}
			}
			_, _ = fmt.Fprintln(columns, strings.Join(row, "\t"))
		})
	}
	if err := columns.Flush(); err != nil {
		t.Fatal(err)
	}
	t.Logf("CPU seconds; those of an ISA include translation\n%s", &table)
}

type port struct {
	script, dir string
	environment []string
}

func newPort(t *testing.T, script string) *port {
	text, err := os.ReadFile(script)
	if err != nil {
		t.Fatal(err)
	}
	firstLine, _, _ := strings.Cut(string(text), "\n")
	if script, err = filepath.Abs(script); err != nil {
		t.Fatal(err)
	}
	p := &port{script: script, dir: t.TempDir()}
	if name, pinned := strings.CutPrefix(firstLine, "# source: "); pinned {
		p.dir = testenv.Source(t, name)
	}
	p.environment = append(os.Environ(), "PNACL="+testenv.Driver(t), "PNACL_DISTDIR="+testenv.DistDir(t),
		"DATA="+filepath.Dir(script), "CLANG="+testenv.Tool(t, "clang"), "MAKEFLAGS=")
	return p
}

// run calls one of the script's functions, and returns its cell of the table.
func (p *port) run(t *testing.T, function, arch string) string {
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", `eval "$("$PNACL" env)"; TOP=$PWD; export TOP; . "$0"; "$1"`, p.script, function)
	cmd.Dir, cmd.Env = p.dir, append(slices.Clip(p.environment), "ARCH="+arch)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%s %s: %v\n%s", function, arch, err, output[max(0, len(output)-6000):])
		return "FAILED"
	}
	return fmt.Sprint("ok ", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Round(time.Second).Seconds())
}

const wrapper = `#!/bin/sh
exec "$PNACL" run --arch "$ARCH" --dir "$TOP" --dir "${TMPDIR:-/tmp}" --env GTEST_FILTER "$0.pexe" "$@"
`

// wrapPrograms lets the project's own tests start the pexes. Dates stay, so that make links nothing again.
func (p *port) wrapPrograms(t *testing.T) {
	err := filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != "" {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil || !bitcode.Is(data) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := os.Rename(path, path+".pexe"); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(wrapper), 0o777); err != nil {
			return err
		}
		return os.Chtimes(path, info.ModTime(), info.ModTime())
	})
	if err != nil {
		t.Fatal(err)
	}
}
