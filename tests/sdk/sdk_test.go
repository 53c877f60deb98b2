// Package sdk_test checks how a driver finds the SDK around it. The script check, for `make check-dist`, tries a real one.
package sdk_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func TestDriverUsesTheSDKAroundIt(t *testing.T) {
	testenv.Long(t)
	top, user := filepath.Join(t.TempDir(), "un dépôt"), t.TempDir()
	in := func(name string) string { return filepath.Join(top, name) }
	export := exec.Command(testenv.Driver(t), "setup", "--output", in("sysroot"), "--libcxx-output", in("libcxx"))
	if out, err := export.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	check(t, errors.Join(
		os.Mkdir(in("bin"), 0o777), os.MkdirAll(in("qemu/bin"), 0o777),
		os.WriteFile(in("bin/pnacl"), []byte(read(t, testenv.Driver(t))), 0o777),
		os.WriteFile(in("pnacl-sdk.txt"), nil, 0o666),
		os.Symlink(filepath.Dir(filepath.Dir(testenv.Tool(t, "clang"))), in("llvm")),
		os.Symlink(testenv.Tool(t, "qemu-riscv64"), in("qemu/bin/qemu-riscv64")),
		os.Symlink(in("bin/pnacl"), filepath.Join(user, "pnacl")),
		os.CopyFS(user, os.DirFS("testdata"))))

	expect := func(want, line string) {
		t.Helper()
		cmd := exec.Command(filepath.Join(user, "pnacl"), strings.Fields(line)...)
		cmd.Dir, cmd.Env = user, []string{"PNACL_CACHE=" + filepath.Join(user, "cache")}
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("pnacl %s: %v; want %q in:\n%s", line, err, want, out)
		}
	}
	expect("un dépôt/llvm/bin/clang", "cc -v -msimd128 -msse2 -mfpu=neon vectors.c -o vectors.pexe")
	expect("7 12", "run --arch riscv64 vectors.pexe")
	expect("", "c++ -fsyntax-only words.cc")
	expect("again", "setup --output again --libcxx-output again++")
	if read(t, filepath.Join(user, "again++/lib/libc++.a")) != read(t, in("libcxx/lib/libc++.a")) {
		t.Error("setup did not copy the SDK's libc++")
	}
	for kind, want := range map[string]bool{"shard": true, "libc": false, "libcxx": false, "simde": false, "runtime": false} {
		if entries, _ := os.ReadDir(filepath.Join(user, "cache/v1", kind)); len(entries) > 0 != want {
			t.Errorf("the cache has %d entries of the kind %s", len(entries), kind)
		}
	}
}

func TestBazelModulesAgree(t *testing.T) {
	root := testenv.Root(t)
	rules, forGo := read(t, filepath.Join(root, "MODULE.bazel")), read(t, filepath.Join(root, "rules/go/MODULE.bazel"))
	find := func(pattern, text string) string {
		t.Helper()
		match := regexp.MustCompile(pattern).FindStringSubmatch(text)
		if match == nil {
			t.Fatalf("nothing is like %s in:\n%s", pattern, text)
		}
		return match[1]
	}
	for _, pattern := range []string{`\n    go_deps,([^)]*)`, `\n    version = "(.*)"`, `"rules_go", version = "(.*?)"`, `"gazelle", version = "(.*?)"`} {
		if want, got := find(pattern, rules), find(pattern, forGo); got != want {
			t.Errorf("rules/go/MODULE.bazel has %s, but MODULE.bazel has %s", got, want)
		}
	}
	find(`VERSION = "(`+find(`\n    version = "(.*)"`, rules)+`)"`, read(t, filepath.Join(root, "rules/private/toolchain/release.bzl")))

	language := find(`\ngo (\d+\.\d+)`, read(t, filepath.Join(root, "go.mod")))
	find(`go_sdk.download\(version = "(`+language+`)\.`, forGo)
	find(`sdk_version = "(`+language+`)"`, read(t, filepath.Join(root, "rules/go/cmd/pnacl/BUILD.bazel")))

	// A module that registers toolchains is fetched by every build that depends on it.
	for _, dep := range regexp.MustCompile(`bazel_dep\(name = "(\w+)".*`).FindAllStringSubmatch(rules, -1) {
		if dep[1] != "platforms" && dep[1] != "rules_cc" && !strings.Contains(dep[0], "dev_dependency = True") {
			t.Errorf("every user would get %s", dep[1])
		}
	}
}
