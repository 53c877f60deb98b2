package taint

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

var hazardNames = map[*Hazard]string{
	BranchHazard: "branch", LoopHazard: "loop", ConstantHazard: "constant", DivisionHazard: "division", AddressHazard: "address",
	SizeHazard: "size", CalleeHazard: "callee", FloatHazard: "float", OutputHazard: "output", ExchangeHazard: "exchange", RequestHazard: "request",
}

// TestLeaks runs the analysis on testdata/*.ll. Each instruction that ends in "; leak: HAZARD" must be found, and no
// other. A file has one instruction a line, and they are matched by their order in their function.
func TestLeaks(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.ll")
	expected := map[string]bool{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		m := irtest.Parse(t, string(text))
		found := map[any]string{}
		for _, l := range Analyse(m).LeaksAtLink() {
			found[l.At] = hazardNames[l.Hazard]
		}
		var want, got []string
		for line := range strings.Lines(string(text)) {
			if strings.HasPrefix(line, "  ") {
				want = append(want, strings.TrimSpace(line))
			}
		}
		for _, f := range m.Functions() {
			for v := range f.Instructions() {
				code, hazard, _ := strings.Cut(want[len(got)], " ; leak: ")
				if expected[hazard] = true; found[v] != "" {
					code += " ; leak: " + found[v]
				}
				got = append(got, code)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
	for name := range maps.Values(hazardNames) {
		if !expected[name] {
			t.Errorf("no case has the hazard %q", name)
		}
	}
}
