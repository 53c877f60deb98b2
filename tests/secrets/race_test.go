package secrets

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func TestDecoyKeepsAnotherThreadsStore(t *testing.T) {
	testenv.Long(t)
	const want = "0 0 0 0 0 0 0 77\n1020304 5 60708090a0b0c0d e0f 10111213 14141414 1 77\n"
	hardened := pexe(t, "testdata/race.c", "-O2", "-fsecret=linearize")
	for _, arch := range testenv.Arches(t) {
		if got := run(t, nil, testenv.Driver(t), "run", "--arch", arch, hardened); got != want {
			t.Errorf("on %s, got\n%swant\n%s", arch, got, want)
		}
	}
}
