package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// OtherModule makes dir a Go module that imports this checkout, as a user's would. It needs no further download.
func OtherModule(t testing.TB, dir, name string) {
	t.Helper()
	const product = "github.com/rules-pnacl/pnacl"
	for _, file := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(Root(t), file))
		if err != nil {
			t.Fatal(err)
		}
		if file == "go.mod" {
			data = fmt.Appendf(nil, "%s\nrequire %s v0.0.0\n\nreplace %[2]s => %[3]q\n", strings.Replace(string(data), product, name, 1), product, Root(t))
		}
		if err := os.WriteFile(filepath.Join(dir, file), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
