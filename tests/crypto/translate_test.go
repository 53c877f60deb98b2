package crypto

import (
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// The translator's check of the machine code must accept what the analysis does.
func TestMachineCodeRaisesNoAlarm(t *testing.T) {
	if !*all {
		t.Skip("it translates each library six times; pass -all")
	}
	eachLibrary(t, func(t *testing.T, b build) {
		b.link(b.compile("-O2"), "-O2")
		for _, target := range slices.Concat(isa.All, isa.OnRequest) {
			pnacl(t, b.dir, 0, "translate", "--arch", target.Name, "program.pexe")
		}
	})
}
