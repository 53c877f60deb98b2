package secrets

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// A handler brings safepoints into loops and calls, also into those that a secret condition guards.
func TestHandlerChangesNothingUnderASecret(t *testing.T) {
	testenv.Long(t)
	const source = "testdata/signals.c"
	reports := func(flags ...string) string {
		out, err := exec.Command(testenv.Driver(t), append([]string{"cc", source, "-o", filepath.Join(t.TempDir(), "pexe")}, flags...)...).CombinedOutput()
		if err != nil || len(out) == 0 {
			t.Fatalf("want warnings; got %v\n%s", err, out)
		}
		return string(out)
	}
	for level, handlers := range map[string][]string{"-O0": {"-DHANDLER=jump"}, "-O2": {"-DHANDLER=set_flag", "-DHANDLER=jump"}} {
		want := reports(level)
		for _, handler := range handlers {
			if got := reports(level, handler); got != want {
				t.Errorf("with %s %s the reports are\n%.3000s\nwant\n%s", level, handler, got, want)
			}
			// The program ends only if its last loop is still interrupted.
			hardened := pexe(t, source, level, handler, "-fsecret=linearize")
			for secret, want := range map[string]string{"1111": "10 1 3\n", "2222": "0 0 0\n"} {
				if got := run(t, []byte(secret), testenv.Driver(t), "run", "--arch", ami, hardened); got != want {
					t.Errorf("with %s %s and the secret %s, got %q, want %q", level, handler, secret, got, want)
				}
			}
		}
	}
}
