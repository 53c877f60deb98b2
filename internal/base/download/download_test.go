package download

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
)

// standInApt has one revision of the package "demo" in the suite "later". Its archive holds $HOLDS.
const standInApt = `#!/bin/sh
for word; do case $word in Dir::Etc::sourcelist=*) list=${word#*=} ;; esac; done
case "$*" in
indextargets*) [ -z "$REVISION" ] || echo "$3" | sed 's|$(REPO_URI)|file:/mirror|' ;;
*update) grep -qx 'deb-src file:/mirror later main' "$list" ;;
*--print-uris*) echo "SHA256:$(printf %s "$HOLDS" | sha256sum)" ;;
*" demo=$REVISION" | *" demo") printf %s "$HOLDS" >demo_1.orig.tar.gz ;;
*) echo "E: no such version" && exit 100 ;;
esac
`

func TestFetchTriesEachRoute(t *testing.T) {
	tools := t.TempDir()
	if err := os.WriteFile(filepath.Join(tools, "apt-get"), []byte(standInApt), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	t.Setenv("PNACL_DISTDIR", "")
	t.Setenv("PNACL_DEBIAN_MIRROR", "")
	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

	for _, c := range []struct {
		name, revision, holds, site string
		want                        string   // the archive's contents
		errors                      []string // or else what the error says
	}{
		{name: "the pinned revision", revision: "1-1", holds: "debian", site: "own", want: "debian"},
		{name: "a later revision", revision: "1-2", holds: "debian", site: "own", want: "debian"},
		{name: "a later release", revision: "2-1", holds: "newer", site: "own", want: "own"},
		{name: "a damaged archive", revision: "1-1", holds: "damaged", site: "own", want: "own"},
		{name: "no Debian", site: "own", want: "own"},
		{name: "gone from both", revision: "2-1", holds: "newer", errors: []string{"no such version", "404", "PNACL_DISTDIR"}},
		{name: "a changed download", site: "changed", errors: []string{"not the pinned source", hash("changed")}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("REVISION", c.revision)
			t.Setenv("HOLDS", c.holds)
			var asked atomic.Bool
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				asked.Store(true)
				if c.site == "" {
					w.WriteHeader(http.StatusNotFound)
				}
				_, _ = fmt.Fprint(w, c.site)
			}))
			defer site.Close()
			archive := Archive{
				Name: "demo", Suite: "later", Debian: "demo=1-1", File: "demo_1.orig.tar.gz", SHA256: hash("debian"),
				Others: []Mirror{{site.URL + "/demo-1.tar.gz", hash("own")}},
			}
			dir := t.TempDir()
			path, err := archive.Fetch(t.Context(), dir)
			if got, _ := os.ReadFile(path); string(got) != c.want || (err == nil) != (c.errors == nil) {
				t.Fatalf("got %q and the error %v; want %q", got, err, c.want)
			}
			for _, want := range c.errors {
				if !strings.Contains(err.Error(), want) {
					t.Errorf("the error lacks %q: %v", want, err)
				}
			}
			if asked.Load() == (c.want == "debian") {
				t.Errorf("the project's site was asked: %v", asked.Load())
			}
			left, _ := filepath.Glob(filepath.Join(dir, "*"))
			if strings.Join(left, " ") != path {
				t.Errorf("the folder holds %q, not %q", left, path)
			}
		})
	}
}

func TestFetchWithoutApt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("PNACL_DISTDIR", "")
	mirror := httptest.NewServer(http.StripPrefix("/debian/", http.FileServerFS(fstest.MapFS{
		"pool/main/d/demo/demo_1+ds.orig.tar.gz":          {Data: []byte("pinned")},
		"pool/main/libd/libdemo/libdemo_1+ds.orig.tar.gz": {Data: []byte("pinned")},
		"pool/main/c/changed/changed_1+ds.orig.tar.gz":    {Data: []byte("changed")},
	})))
	defer mirror.Close()
	for _, c := range []struct{ name, mirror, err string }{
		{"demo", mirror.URL + "/debian", ""},
		{"libdemo", mirror.URL + "/debian/", ""},
		{"changed", mirror.URL + "/debian", "not the pinned source"},
		{"demo", "", "set PNACL_DEBIAN_MIRROR"},
	} {
		t.Setenv("PNACL_DEBIAN_MIRROR", c.mirror)
		archive := Archive{Name: c.name, Debian: c.name + "=1:1+ds-1", File: c.name + "_1+ds.orig.tar.gz",
			SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte("pinned")))}
		if _, err := archive.Fetch(t.Context(), t.TempDir()); (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%s from %q: got %v, want %q", c.name, c.mirror, err, c.err)
		}
	}
}
