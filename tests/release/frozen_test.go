package release

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// The files testdata/v1* stand for those that users have shipped. If a test here fails, mend the code, never them.
const frozenOutput = "21000000000\n7000\n9\n42\n35\n36\n"

func TestFrozenPexe(t *testing.T) {
	u := userIn(t, "testdata")
	u.pnacl("verify", "v1/frozen.pexe").succeeds()
	for _, arch := range testenv.Arches(t) {
		u.pnacl("run", "--arch", arch, "v1/frozen.pexe").prints(frozenOutput)
	}
}

func TestFrozenBundle(t *testing.T) {
	u := userIn(t, "testdata")
	u.pnacl("verify", "--trust", "v1.pub", "v1").succeeds()
	u.withoutLLVM().pnacl("run", "--arch", "x86-64", "--trust", "v1.pub", "v1").prints(frozenOutput + "version 1\n")
	u.pnacl("run", "v1/frozen.nmf").prints(frozenOutput + "version 1\n")

	extended := t.TempDir()
	u.pnacl("bundle", "--add-arch", "arm", "-o", extended, "v1").succeeds()
	u.pnacl("verify", extended).succeeds()
	u.pnacl("run", extended+"/arm/frozen.nexe").prints(frozenOutput)
}

// The archive's object was compiled against the headers of version 1, and is linked with today's libc.
func TestFrozenArchiveAndAnnotations(t *testing.T) {
	const report = `frozen
violated       v1-annotated.c:9: function advance (1 of 1 evaluations)
    \ensures p->left == ((\old(p->left) + rounds) + p->right)
    with p->left = 7, \old(p->left) = 5, rounds = 2, p->right = 1
not executable v1-annotated.c:10: variable key in advance
held           v1-annotated.c:12: statement adding in advance (1 of 1 evaluations)
`
	u, pexe := userIn(t, "testdata"), t.TempDir()+"/linked.pexe"
	u.pnacl("cc", "v1-annotated.a", "-o", pexe).succeeds()
	u.pnacl("run", pexe).prints("frozen\n")
	u.pnacl("check", pexe).gives(1, report)
	u.pnacl("check", "v1-annotated.nexe").gives(2, "").says("cannot be validated", "--unvalidated")
	u.pnacl("check", "--unvalidated", "v1-annotated.nexe").gives(1, report)
}
