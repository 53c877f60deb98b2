package ports

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

// programs lists the different programs that a port has built, and the largest of them.
func (p *port) programs(t *testing.T) (all []string, largest string) {
	seen, most := map[[sha256.Size]byte]bool{}, 0
	err := filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if !bytes.HasPrefix(data, []byte(bitcode.LauncherStart)) || seen[sha256.Sum256(data)] {
			return err
		}
		if seen[sha256.Sum256(data)], all = true, append(all, path); len(data) > most {
			largest, most = path, len(data)
		}
		return nil
	})
	if err != nil || len(all) == 0 {
		t.Fatal("no programs: ", err)
	}
	return all, largest
}

// validate translates, and so validates, for the ISAs on which the port's tests did not run. All its programs share
// the library's code, so only the largest is also optimized.
func (p *port) validate(t *testing.T, arches []string) string {
	all, largest := p.programs(t)
	nexe := filepath.Join(t.TempDir(), "nexe")
	translate := func(arch, level, program string) {
		if output, err := exec.CommandContext(t.Context(), testenv.Driver(t), "translate", "--arch", arch, level, "-o", nexe, program).CombinedOutput(); err != nil {
			t.Errorf("%s %s %s: %v\n%s", program, arch, level, err, output)
		}
	}
	for _, arch := range arches {
		translate(arch, "-O2", largest)
		for _, program := range all {
			translate(arch, "-O0", program)
		}
	}
	return fmt.Sprint(len(all), " programs validate")
}
