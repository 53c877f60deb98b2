package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// HostArches names the ISAs for which to build a Go host. Each further GOARCH costs a build of Go's own library, so
// unless PNACL_TEST_ARCH names more, as `make hosting` does, they are those that run here without qemu, and these.
func HostArches(t testing.TB, also ...string) []string {
	t.Helper()
	return slices.DeleteFunc(Arches(t), func(name string) bool {
		target, _ := isa.Lookup(name)
		return os.Getenv("PNACL_TEST_ARCH") == "" && !target.RunsHere() && !slices.Contains(also, name)
	})
}

// Arches names the ISAs to test on: those, or their variants, in PNACL_TEST_ARCH, with commas between them,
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
		names = append(names, target.Label())
	}
	return names
}
