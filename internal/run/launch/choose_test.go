package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"aead.dev/minisign"
	"gopkg.in/yaml.v3"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

const buildID = "0123456789abcdef"

// tinyNexe links a file that passes for a nexe. It writes its last argument's first two bytes, and exits with
// the number of its arguments.
func tinyNexe(t *testing.T, arch string) string {
	code := map[string]string{
		"x86-64":  "mov (%rsp), %rbx; mov (%rsp,%rbx,8), %rsi; mov $1, %edi; mov $2, %edx; mov $1, %eax; syscall; mov %ebx, %edi; mov $60, %eax; syscall",
		"aarch64": "ldr x19, [sp]; ldr x1, [sp, x19, lsl 3]; mov x0, 1; mov x2, 2; mov x8, 64; svc 0; mov x0, x19; mov x8, 93; svc 0",
	}[arch]
	path := filepath.Join(t.TempDir(), "app.nexe")
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "clang"), "--target="+must(isa.Lookup(arch)).Triple, "-nostdlib", "-static",
		"--ld-path="+testenv.Tool(t, "ld.lld"), "-Wl,--build-id=0x"+buildID, "-x", "assembler", "-", "-o", path)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(".section %s, \"ax\"\n.globl _start\n_start: %s\n", nexe.Section, code))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return path
}

// shipping writes a bundle, signed by keyA, that lists content as its nexe for x86-64.
func shipping(t *testing.T, content []byte) string {
	files := app("1").files()
	var m bundle.Manifest
	must(0, yaml.Unmarshal([]byte(files[bundle.ManifestName]), &m))
	m.Programs[0].Nexes = []bundle.Nexe{{Arch: "x86-64", File: bundle.Describe("app.nexe", content), NexeFacts: bundle.NexeFacts{BuildID: buildID}}}
	manifest := must(yaml.Marshal(m))
	files["app.nexe"], files[bundle.ManifestName], files[bundle.SumsName] = string(content), string(manifest), ""
	files[bundle.SignatureName] = string(minisign.Sign(keyA.secret, manifest))
	for _, f := range append(m.Files(), bundle.Describe(bundle.ManifestName, manifest)) {
		files[bundle.SumsName] += f.SHA256 + "  " + f.Path + "\n"
	}
	dir := t.TempDir()
	for name, text := range files {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func TestOnlyATrustedNexeRuns(t *testing.T) {
	shipped := must(os.ReadFile(tinyNexe(t, "x86-64")))
	dir := shipping(t, shipped)
	for _, c := range []struct {
		arch         string
		keys         []keyPair
		runs, reason string
	}{
		{"x86-64", []keyPair{keyA}, string(shipped), "app.nexe, for which a trusted key vouches"},
		{"x86-64", nil, "pexe 1", "translated here for x86-64: no key that you trust signed the bundle"},
		{"x86-64", []keyPair{keyB}, "pexe 1", "translated here for x86-64: no key that you trust signed the bundle"},
		{"x86-64-v2", []keyPair{keyA}, "pexe 1", "the bundle has no nexe for x86-64-v2"},
		{"arm", []keyPair{keyA}, "pexe 1", "the bundle has no nexe for arm"},
	} {
		v := newVisitor(t, c.keys...)
		v.Target = must(isa.Lookup(c.arch))
		p := must(v.Prepare(t.Context(), dir))
		if string(p.Nexe) != c.runs || p.Target != v.Target || !strings.Contains(v.traces, c.reason) {
			t.Errorf("%s with %d keys runs %.8q and says %q, want %.8q and %q", c.arch, len(c.keys), p.Nexe, v.traces, c.runs, c.reason)
		}
	}

	v := newVisitor(t, keyA)
	v.Target, v.Toolchain = must(isa.Lookup("x86-64")), func() (string, error) { return "", errors.New("no LLVM") }
	must(v.Prepare(t.Context(), dir))
	v.refuses(shipping(t, must(os.ReadFile(tinyNexe(t, "aarch64")))), "it is a nexe for aarch64, not for x86-64")
	v.trust(false)
	v.refuses(dir, "no LLVM\n  the pexe must be translated here, because no key that you trust signed the bundle")
}

func TestTheBestVariantThatRunsHere(t *testing.T) {
	host := must(isa.Lookup("host"))
	program, best := &bundle.Program{}, host
	for _, variant := range isa.Variants {
		if got := must(new(Client).choose(program)); got != best {
			t.Errorf("of %d nexes, it takes %s, not %s", len(program.Nexes), got.Label(), best.Label())
		}
		program.Nexes = append(program.Nexes, bundle.Nexe{Arch: variant.Name, Variant: variant.Variant})
		if variant.Name == host.Name && variant.RunsHere() {
			best = variant
		}
	}
	if got := must((&Client{Target: host}).choose(program)); got != host {
		t.Errorf("it takes %s, though the user named %s", got.Label(), host.Label())
	}
}

func TestANamedNexeKeepsItsISA(t *testing.T) {
	path, v := tinyNexe(t, "aarch64"), newVisitor(t)
	if p := must(v.Prepare(t.Context(), path)); p.Name != "app" || p.Target.Name != "aarch64" || p.Path != path {
		t.Errorf("it is %s for %s at %s", p.Name, p.Target.Name, p.Path)
	}
	v.Target = must(isa.Lookup("arm"))
	v.refuses(path, "is a nexe for aarch64, not for arm; run its pexe to choose the ISA")
}

func TestWhatATranslationIsCachedBy(t *testing.T) {
	v, path, translations := newVisitor(t), filepath.Join(t.TempDir(), "app.pexe"), 0
	v.Translate = func(_ context.Context, t bundle.Translation) ([]byte, error) { translations++; return t.Pexe, nil }
	for i, change := range []func(){
		func() { must(0, os.WriteFile(path, []byte("one"), 0o644)) },
		func() { must(0, os.WriteFile(path, []byte("two"), 0o644)) },
		func() { v.OptLevel++ },
		func() { v.Target = must(isa.Lookup("x86-64-v2")) },
		func() { v.Toolchain = func() (string, error) { return "newer", nil } },
	} {
		change()
		must(v.Prepare(t.Context(), path))
		must(v.Prepare(t.Context(), path))
		if translations != i+1 {
			t.Fatalf("after change %d, there were %d translations", i+1, translations)
		}
	}
}
