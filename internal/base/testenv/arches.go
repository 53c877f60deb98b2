package testenv

import (
	"os"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// Arches names the ISAs to test on: those in PNACL_TEST_ARCH, with commas between them,
// or else all five, or under -short the host's alone.
func Arches(t testing.TB) []string {
	t.Helper()
	list := os.Getenv("PNACL_TEST_ARCH")
	if list == "" && testing.Short() {
		list = "host"
	} else if list == "" {
		return isa.Names()
	}
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		target, err := isa.Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, target.Name)
	}
	return names
}
