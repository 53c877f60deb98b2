package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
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

// exiting is code that calls the service exit with 3.
var exiting = map[string]string{
	"x86-64":  "push %rax; mov $3, %edi; mov %fs:16, %rax; call *(%rax); ud2",
	"aarch64": "str x30, [sp, -16]!; mov w0, 3; mrs x1, tpidr_el0; ldr x1, [x1, 16]; ldr x1, [x1]; blr x1; udf 0",
}

// nexeOf links a nexe that has no runtime.
func nexeOf(t *testing.T, arch, code string) []byte {
	target := must(isa.Lookup(arch))
	return testenv.Link(t, target, testenv.ImageSource(target, code, ""))
}

// version1 links a file that passes for a nexe of version 1.
func version1(t *testing.T) []byte {
	return testenv.Link(t, must(isa.Lookup("x86-64")), fmt.Sprintf(".section %s, \"ax\"\n.globl _start\n_start: syscall\n", nexe.Section))
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "app.nexe")
	must(0, os.WriteFile(path, content, 0o755))
	return path
}

// shipping writes a bundle, signed by keyA, that lists content as its nexe for x86-64.
func shipping(t *testing.T, content []byte) string {
	files := app("1").files()
	var m bundle.Manifest
	must(0, yaml.Unmarshal([]byte(files[bundle.ManifestName]), &m))
	m.Programs[0].Nexes = []bundle.Nexe{{Arch: "x86-64", File: bundle.Describe("app.nexe", content), NexeFacts: bundle.NexeFacts{BuildID: testenv.BuildID}}}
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

func TestWhichOfABundleRuns(t *testing.T) {
	valid, old := nexeOf(t, "x86-64", exiting["x86-64"]), version1(t)
	for _, c := range []struct {
		shipped      []byte
		arch         string
		keys         []keyPair
		runs, reason string
	}{
		{valid, "x86-64", nil, string(valid), "app.nexe"},
		{valid, "x86-64", []keyPair{keyA}, string(valid), "app.nexe"},
		{old, "x86-64", []keyPair{keyA}, string(old), "app.nexe"},
		{old, "x86-64", nil, "pexe 1", "translated here for x86-64: no key that you trust signed the bundle"},
		{old, "x86-64", []keyPair{keyB}, "pexe 1", "translated here for x86-64: no key that you trust signed the bundle"},
		{valid, "x86-64-v2", []keyPair{keyA}, "pexe 1", "the bundle has no nexe for x86-64-v2"},
		{valid, "arm", []keyPair{keyA}, "pexe 1", "the bundle has no nexe for arm"},
	} {
		v := newVisitor(t, c.keys...)
		v.Target = must(isa.Lookup(c.arch))
		p := must(v.Prepare(t.Context(), shipping(t, c.shipped)))
		if string(p.Nexe) != c.runs || p.Target != v.Target || !strings.Contains(v.traces, c.reason) {
			t.Errorf("%s with %d keys runs %.8q and says %q, want %.8q and %q", c.arch, len(c.keys), p.Nexe, v.traces, c.runs, c.reason)
		}
	}

	v := newVisitor(t, keyA)
	v.Target, v.Toolchain = must(isa.Lookup("x86-64")), func() (string, error) { return "", errors.New("no LLVM") }
	must(v.Prepare(t.Context(), shipping(t, old)))
	v.refuses(shipping(t, nexeOf(t, "aarch64", exiting["aarch64"])), "it is a nexe for aarch64, not for x86-64")
	v.refuses(shipping(t, nexeOf(t, "x86-64", "syscall")), "(rule instruction)") // whoever signed it
	v.trust(false)
	must(v.Prepare(t.Context(), shipping(t, valid)))
	v.refuses(shipping(t, old), bundle.KeyID(keyA.public.ID())+", which you lack")
}

// A translation may come from the cache, which anyone with the user's rights can write.
func TestATranslationIsValidatedAsItStarts(t *testing.T) {
	for want, translation := range map[string][]byte{"(rule instruction)": nexeOf(t, "x86-64", "syscall"), "version 1": version1(t)} {
		v := newVisitor(t)
		v.Target = must(isa.Lookup("x86-64"))
		v.Translate = func(context.Context, bundle.Translation) ([]byte, error) { return translation, nil }
		if _, _, err := must(v.Prepare(t.Context(), saved(t, []byte("a pexe")))).executable(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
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
	path, v := saved(t, nexeOf(t, "aarch64", exiting["aarch64"])), newVisitor(t)
	if p := must(v.Prepare(t.Context(), path)); p.Name != "app" || p.Target.Name != "aarch64" || p.Path != path {
		t.Errorf("it is %s for %s at %s", p.Name, p.Target.Name, p.Path)
	}
	v.Target = must(isa.Lookup("arm"))
	v.refuses(path, "is a nexe for aarch64, not for arm; run its pexe to choose the ISA")
}

func TestANamedNexeOfVersion1IsRefused(t *testing.T) {
	newVisitor(t).refuses(saved(t, version1(t)), "version 1, whose code cannot be validated\n  run its pexe")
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
