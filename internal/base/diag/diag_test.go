package diag

import "testing"

func TestErrorNamesPlaceCauseAndWayOut(t *testing.T) {
	got := Errorf(Pos{"a.c", 3, 7}, "no %s", "luck").Note("try again").Error()
	if want := "a.c:3:7: no luck\n  try again"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNearest(t *testing.T) {
	names := []string{"inflateEnd_", "deflate", "x86-64", "x86-32"}
	for name, want := range map[string]string{"inflateEnd": "inflateEnd_", "delfate": "deflate", "x86_64": "x86-64", "mips": ""} {
		if got := Nearest(name, names); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
