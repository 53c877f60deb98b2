package secrets

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func TestSodiumRaisesNoFalseReport(t *testing.T) {
	testenv.Long(t)
	const caller = "testdata/sodium.c"
	dir := filepath.Join(testenv.Source(t, "libsodium"), "src", "libsodium")
	library := []string{"-w", "-I" + filepath.Join(dir, "include", "sodium"), "-DCONFIGURED=1", "-DNATIVE_LITTLE_ENDIAN"}
	for pattern := range strings.FieldsSeq(`sodium/utils.c crypto_verify/sodium/*.c crypto_stream/chacha20/*.c crypto_stream/chacha20/ref/*.c
		crypto_scalarmult/curve25519/*.c crypto_scalarmult/curve25519/ref10/*.c crypto_core/ed25519/ref10/*.c`) {
		files, err := filepath.Glob(filepath.Join(dir, pattern))
		if err != nil {
			t.Fatal(err)
		}
		library = append(library, files...)
	}
	for _, level := range []string{"-O2", "-Os"} {
		pexe(t, caller, append(slices.Clip(library), level, "-fsecret=error")...)
	}

	// The silence means something only if the key was followed all the way through.
	out, err := exec.Command(testenv.Driver(t), append([]string{"cc", "-O2", "-DLEAK", caller, "-o", filepath.Join(t.TempDir(), "leak")}, library...)...).CombinedOutput()
	if err != nil || strings.Count(string(out), "a secret decides this branch") != 2 {
		t.Errorf("want a report for each of the two results; got %v\n%s", err, out)
	}
}
