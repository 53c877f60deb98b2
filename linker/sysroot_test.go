package linker_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
	"github.com/rules-pnacl/pnacl/toolchain"
)

func findLibc(t *testing.T) (*toolchain.Toolchain, string) {
	t.Setenv("PNACL_DISTDIR", testenv.DistDir(t))
	found, err := toolchain.Find(toolchain.Options{})
	if err != nil {
		t.Fatal(err)
	}
	dir, err := found.Sysroot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return found, filepath.Join(dir, "lib", "libc.a")
}

// checkComplete checks that the archives define what they use, once.
func checkComplete(t *testing.T, sample string, archives ...string) {
	listing, err := exec.Command(testenv.Tool(t, "llvm-nm"), append([]string{"-Pg", "--quiet"}, archives...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	type counts struct{ strong, weak int }
	symbols := map[string]counts{}
	for _, match := range regexp.MustCompile(`(?m)^(\w+) (\w) `).FindAllStringSubmatch(string(listing), -1) {
		c := symbols[match[1]]
		switch match[2] {
		case "w": // may stay undefined
			continue
		case "W", "V":
			c.weak++
		case "U":
		default:
			c.strong++
		}
		symbols[match[1]] = c
	}
	if symbols[sample].strong != 1 {
		t.Fatalf("llvm-nm does not list %s:\n%.500s", sample, listing)
	}
	for name, c := range symbols {
		switch defined := c.strong+c.weak > 0; {
		case c.strong > 1:
			t.Errorf("%s is defined %d times", name, c.strong)
		case defined && toolchain.WhyAbsent(name) != "":
			t.Errorf("%s is said to be absent, but is defined", name)
		case strings.HasPrefix(name, toolchain.StandInPrefix) && toolchain.WhyAbsent(name[len(toolchain.StandInPrefix):]) == "":
			t.Errorf("%s has no reason for the linker's warning", name)
		case !defined && name != "main" && name != "__pnacl_main_stack_size" && !legalize.Provides(name): // the driver defines the second
			t.Errorf("%s is used, but not defined", name)
		}
	}
}

// A function that cannot work must be absent itself, not fail for want of something inside libc.
func TestLibcIsComplete(t *testing.T) {
	_, libc := findLibc(t)
	checkComplete(t, "printf", libc)
}

func TestLibCXXIsComplete(t *testing.T) {
	testenv.Long(t)
	found, libc := findLibc(t)
	cxx, err := found.LibCXX(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	checkComplete(t, "__cxa_throw", libc, filepath.Join(cxx, "lib", "libc++.a"))
}
