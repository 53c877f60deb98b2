package machinecode

import (
	"testing"

	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// A closed instance's native stack serves the next one. This library traps if it finds the marks that it leaves there.
func TestNoStackPassesToTheNextInstance(t *testing.T) {
	const code = `sub $400000, %rsp
.irp place, 1024, 300000, 386000, 390000, 396000
cmpl $0x6b72616d, \place(%rsp); jne 1f; ud2
1: movl $0x6b72616d, \place(%rsp)
.endr
add $400000, %rsp; ret`
	target := must(isa.Lookup("x86-64"))
	module := must(host.Load(testenv.Link(t, target, testenv.ImageSource(target, code, noExports))))
	for range 3 {
		in, err := module.New(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if _, err := in.CallPointer(t.Context(), host.At[host.Void](in, 0), host.SignatureOf(host.None)); err != nil {
			t.Fatal(err)
		}
		if in.Close() == nil { // the one function runs again, from the same depth
			t.Fatal("the library did not find its own marks")
		}
	}
}
