// Package annotations judges protections by what a debugger can do to the running nexe, and see in it.
package annotations

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/annotation/gdbremote"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

type program struct {
	*testing.T
	launch.Program
}

func pnacl(t *testing.T, args ...string) {
	t.Helper()
	if out, err := exec.Command(testenv.Driver(t), args...).CombinedOutput(); err != nil || len(out) > 0 {
		t.Fatalf("pnacl %v: %v\n%s", args, err, out)
	}
}

// compare runs test on each ISA, with the source built at -O2 with its annotations and without.
func compare(t *testing.T, source string, test func(t *testing.T, annotated, plain program)) {
	dir := t.TempDir()
	for _, mode := range []string{"ANNOTATED", "PLAIN"} {
		pnacl(t, "cc", "-O2", "-Wall", "-Wextra", "-Werror", "-Wno-unused-label", "-DPROBED", "-D"+mode, "testdata/"+source, "-o", filepath.Join(dir, mode))
	}
	for _, arch := range testenv.Arches(t) {
		t.Run(arch, func(t *testing.T) {
			translate := func(mode string) program {
				p := program{t, launch.Program{Name: mode, Path: filepath.Join(dir, mode+"."+arch)}}
				pnacl(t, "translate", "--arch", arch, "-o", p.Path, filepath.Join(dir, mode))
				var err error
				if p.Target, err = isa.Lookup(arch); err == nil {
					p.Nexe, err = os.ReadFile(p.Path)
				}
				if err != nil {
					t.Fatal(err)
				}
				return p
			}
			test(t, translate("ANNOTATED"), translate("PLAIN"))
		})
	}
}

func (p program) function(name string) elf.Symbol {
	file, err := elf.NewFile(bytes.NewReader(p.Nexe))
	if err != nil {
		p.Fatal(err)
	}
	symbols, _ := file.Symbols()
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })
	if i < 0 {
		p.Fatalf("%s has no function %s", p.Path, name)
	}
	return symbols[i]
}

// debug calls visit at each stop in the first size bytes from start, and returns the exit status.
func (p program) debug(start, size uint64, visit func(*gdbremote.Client, *gdbremote.Stop), args ...string) int {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		p.Fatal(err)
	}
	defer func() { _ = null.Close() }()
	status, err := p.Debug(p.Context(), launch.Invocation{Args: args, Streams: [3]*os.File{null, null, null}}, func(c *gdbremote.Client) {
		for offset := range size {
			c.Break(start + offset)
		}
		for stop := c.Continue(); stop != nil; stop = c.Continue() {
			visit(c, stop)
		}
	})
	if err != nil {
		p.Fatal(err)
	}
	return status
}

const (
	denied, granted, tampered = 0x55, 0, 0xff // as exit statuses
	stackCells                = 32
)

// cells are the places that could hold a counter: the registers, and then the top of the native stack.
func (p program) cells(c *gdbremote.Client, stop *gdbremote.Stop) (values []int64) {
	for r := range stop.Registers() {
		values = append(values, int64(stop.Register(r)))
	}
	stack := make([]byte, 4*stackCells)
	if err := c.Read(stop.SP, stack); err != nil {
		p.Fatal(err)
	}
	for word := range slices.Chunk(stack, 4) {
		values = append(values, int64(binary.LittleEndian.Uint32(word)))
	}
	return values
}

// glitch finds all that counts the rounds of a check's loop. One at a time, it makes each jump ahead in the second
// round, over the wrong digit of the PIN, and returns the verdicts.
func (p program) glitch(check int, rounds int64) (verdicts []int) {
	probe, args := p.function("probe").Value, []string{strconv.Itoa(check), "270828", "6", "1"}
	var seen [][]int64
	if status := p.debug(probe, 1, func(c *gdbremote.Client, s *gdbremote.Stop) { seen = append(seen, p.cells(c, s)) }, args...); status != denied || len(seen) != 6 {
		p.Fatalf("undisturbed, %s gave %#x after %d rounds", p.Name, status, len(seen))
	}
	for cell, value := range seen[1] {
		step := seen[2][cell] - value
		if step == 0 || seen[5][cell] != value+4*step || value-step != seen[0][cell] {
			continue
		}
		round := 0
		verdicts = append(verdicts, p.debug(probe, 1, func(c *gdbremote.Client, s *gdbremote.Stop) {
			if round++; round != 2 {
				return
			}
			if faulty := uint64(p.cells(c, s)[cell] + rounds*step); cell < s.Registers() {
				c.SetRegister(cell, faulty)
			} else {
				c.Write(s.SP+4*uint64(cell-s.Registers()), binary.LittleEndian.AppendUint32(nil, uint32(faulty)))
			}
		}, args...))
	}
	return verdicts
}

func TestGlitchedCounterIsDetected(t *testing.T) {
	compare(t, "pins.c", func(t *testing.T, annotated, plain program) {
		for check, fault := range []struct {
			defence string
			rounds  int64
		}{{"a second test of the counter", 8}, {"a twin counter", 3}, {"a step counter", 3}} {
			if got := annotated.glitch(check, fault.rounds); !slices.Contains(got, tampered) || slices.Contains(got, granted) {
				t.Errorf("with %s, glitches gave the verdicts %#x", fault.defence, got)
			}
			if got := plain.glitch(check, fault.rounds); len(got) == 0 || slices.Contains(got, tampered) {
				t.Errorf("with %s and no annotation, glitches gave the verdicts %#x", fault.defence, got)
			}
		}
	})
}

// exposes tells which wiped keys are left, as bits, and whether a change of mask put the bare secret in a register.
func (p program) exposes() (keys int, secret bool) {
	remask := p.function("remask")
	keys = p.debug(remask.Value, remask.Size, func(_ *gdbremote.Client, s *gdbremote.Stop) {
		for r := range s.Registers() {
			secret = secret || s.Register(r) == 0x5ec2e7
		}
	})
	return keys, secret
}

func TestWipeAndOrderOfMasksSurvive(t *testing.T) {
	compare(t, "traces.c", func(t *testing.T, annotated, plain program) {
		if keys, secret := annotated.exposes(); keys != 0 || secret {
			t.Errorf("the keys %#b are left; the secret was in a register: %v", keys, secret)
		}
		if keys, secret := plain.exposes(); keys != 0x7f || !secret {
			t.Errorf("with no annotation, the keys %#b are left; the secret was in a register: %v", keys, secret)
		}
	})
}
