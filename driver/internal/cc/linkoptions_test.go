package cc

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// Each option that lld's help lists works, is harmless, or is refused with a reason. None is unknown, and none
// leaves its value to be taken for an input.
func TestEveryOptionOfLLDHasAnAnswer(t *testing.T) {
	option := regexp.MustCompile(`(?m)^  (-[\w()-]+)(=| <|<)?`)
	for _, tool := range []string{"ld.lld", "wasm-ld"} {
		help, err := exec.Command(testenv.Tool(t, tool), "--help").Output()
		matches := option.FindAllStringSubmatch(string(help), -1)
		if err != nil || len(matches) < 90 {
			t.Fatalf("%s lists %d options: %v", tool, len(matches), err)
		}
		for _, match := range matches {
			words := map[string][]string{"": {match[1]}, "=": {match[1] + "=1"}, " <": {match[1], "1"}, "<": {match[1] + "1"}}[match[2]]
			if match[1] == "--help" || match[1] == "--library" && match[2] != "=" { // alone, that is our own option
				continue
			}
			line, err := parseLink(cli.NewSession(), words, 2)
			switch {
			case err != nil && strings.Contains(err.Error(), "unknown linker option") && match[1] != "-z":
				t.Errorf("%s %s: %v", tool, words, err)
			case err == nil && len(line.inputs) > 0 && !line.inputs[0].library:
				t.Errorf("%s %s: the value became an input", tool, words)
			}
		}
	}
}

func FuzzVersionScript(f *testing.F) {
	f.Add(`V1 { global: a; b*; extern "C++" { ns::*; "f(int)"; }; local: *; } V0; # end`)
	f.Fuzz(func(_ *testing.T, text string) {
		script := &versionScript{exact: map[scriptName]bool{}}
		script.parse(text)
		script.hides("_ZN2ns1fEv")
	})
}

func FuzzAssemblyText(f *testing.F) {
	f.Add("# 3 \"a.S\"\n.macro m\na: .ascii \"x;y\" /* c\n */ .endm; m\nret")
	f.Add("module asm \"a\\22\\\\\"\n")
	f.Fuzz(func(_ *testing.T, text string) {
		_, asm := cutModuleAsm([]byte(text))
		_ = assembly{path: "a.s", text: text + asm}.refuseInstructions()
		_ = assembly{path: "a.s", text: asm}.assemblerError(text)
	})
}
