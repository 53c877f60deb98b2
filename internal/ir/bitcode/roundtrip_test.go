package bitcode_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

type sample struct {
	name string
	data []byte
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func assembled(t testing.TB, name string) []byte {
	t.Helper()
	return irtest.Assemble(t, string(readFile(t, filepath.Join("testdata", name))))
}

func compiled(t testing.TB, flags string) []byte {
	t.Helper()
	return irtest.Filter(t, readFile(t, "testdata/features.cc"), "clang",
		strings.Fields("--target=wasm32 -matomics -mbulk-memory -w -c -emit-llvm -o - -xc++ -std=c++20 - "+flags)...)
}

func samples(t testing.TB) []sample {
	t.Helper()
	var all []sample
	for _, name := range []string{"globals.ll", "instructions.ll", "debug.ll", "native.ll"} {
		all = append(all, sample{name, assembled(t, name)})
	}
	for _, flags := range []string{"-O0", "-O0 -g -fno-discard-value-names", "-O2 -g", "-O3 -msimd128 -ffast-math", "-Oz -gline-tables-only"} {
		all = append(all, sample{flags, compiled(t, flags)})
	}
	return all
}

// rewrite reads and writes a file, and checks that doing so again changes no byte.
func rewrite(t testing.TB, data []byte) []byte {
	t.Helper()
	once := func(data []byte) []byte {
		m, err := bitcode.Read(data)
		if err != nil {
			t.Fatal(err)
		}
		return irtest.Encode(t, m)
	}
	written := once(data)
	if !bytes.Equal(written, once(written)) {
		t.Error("writing what was read from our own file gives other bytes")
	}
	return written
}

func requireSameText(t testing.TB, name, want, got string) {
	t.Helper()
	wantLines, gotLines := strings.Split(want, "\n"), strings.Split(got, "\n")
	for i := range min(len(wantLines), len(gotLines)) {
		if wantLines[i] != gotLines[i] {
			t.Fatalf("%s differs at line %d:\nwant %s\n got %s", name, i+1, wantLines[i], gotLines[i])
		}
	}
	if want != got {
		t.Fatalf("%s has %d lines, want %d", name, len(gotLines), len(wantLines))
	}
}

// requireRoundTrip has LLVM judge what we write for a file.
func requireRoundTrip(t testing.TB, data []byte) (written []byte) {
	t.Helper()
	written = rewrite(t, data)
	irtest.Filter(t, written, "opt", "-passes=verify", "-disable-output")
	requireSameText(t, "the disassembly", irtest.Disassemble(t, data), irtest.Disassemble(t, written))
	return written
}

func TestRoundTrip(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			written := requireRoundTrip(t, s.data)
			if len(written) >= len(s.data) {
				t.Errorf("our file has %d bytes, and LLVM's only %d", len(written), len(s.data))
			}
		})
	}
}

// The fixture is what version 1 of the writer made of instructions.ll. It is never written again.
func TestVersion1StillReads(t *testing.T) {
	data := readFile(t, "testdata/version1.bc")
	requireSameText(t, "version1.bc", irtest.Disassemble(t, data), irtest.Disassemble(t, rewrite(t, data)))
}

func TestSummariesAreSkipped(t *testing.T) {
	for _, flags := range []string{"-O2 -flto", "-O2 -flto=thin"} {
		data := compiled(t, flags)
		want := irtest.Tidy(string(irtest.Filter(t, data, "opt", "-S")))
		requireSameText(t, flags, want, irtest.Tidy(string(irtest.Filter(t, rewrite(t, data), "opt", "-S"))))
	}
}

func TestNativeModuleCompiles(t *testing.T) {
	data := assembled(t, "native.ll")
	want, got := irtest.Filter(t, data, "llc"), irtest.Filter(t, rewrite(t, data), "llc")
	requireSameText(t, "the assembly", string(want), string(got))
}
