package launch

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func TestNoWayBack(t *testing.T) {
	other := app("3", keyA)
	other.name = "other"
	for reason, next := range map[string]offer{
		"the older app 1.9":                         app("1.9", keyA),
		"the older app 1.10-rc.1":                   app("1.10-rc.1", keyA),
		"app without a version, which may be older": app("", keyA),
		"another program, other 3":                  other,
		"app 3, which is not signed by the key":     app("3", keyB),
	} {
		s, v, current := newSite(t), newVisitor(t, keyA, keyB), app("1.10", keyA)
		s.publish("/app/", current)
		v.runs(s.URL+"/app/", current)
		s.publish("/app/", next)
		for _, spelling := range []string{"/app", "/app/", "/app/manifest.yaml?token=new", "/app/app.nmf", "/x/../app//#top"} {
			s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
				r.URL.Path = filepath.Clean(r.URL.Path)
				return false
			})
			v.refuses(s.URL+spelling, reason)
		}
		s.fail("", http.StatusServiceUnavailable)
		v.runs(s.URL+"/app/", current, "the copy from the last visit")

		s.intercept(nil)
		v.Cache = must(cache.OpenAt(t.TempDir()))
		v.trust(false) // the signer's key is remembered too
		v.refuses(s.URL+"/app/", reason)
		v.Forget = true
		v.runs(s.URL+"/app/", next)
		v.Forget = false
		v.runs(s.URL+"/app/", next)
	}
}

func TestNoWayBackThroughOtherRoutes(t *testing.T) {
	s, v := newSite(t), newVisitor(t, keyA)
	s.publish("/", app("2", keyA))
	v.runs(s.URL, app("2"))
	s.fail(bundle.ManifestName, http.StatusNotFound)
	v.refuses(s.URL+"/app.nmf", "a program without a manifest")

	// One spelling's offline copy is older than what ran under another.
	s.intercept(nil)
	s.publish("/", app("3", keyA))
	v.runs(s.URL+"/app.nmf", app("3"))
	s.fail("", http.StatusBadGateway)
	v.refuses(s.URL, "the older app 2")

	s.intercept(nil)
	s.files["/app.tgz"] = gzipped(tarOf(app("2", keyA)))
	v.runs(s.URL+"/app.tgz", app("2"))
	s.files["/app.tgz"] = gzipped(tarOf(app("1", keyA)))
	v.refuses(s.URL+"/app.tgz", "the older app 1")
	s.fail("", http.StatusBadGateway)
	v.runs(s.URL+"/app.tgz", app("2"), "502")
}

func TestBuildsWithoutAnOrder(t *testing.T) {
	for _, versions := range [][2]string{{"", ""}, {"1.0", "1.0"}, {"9f8e7d6", "1a2b3c4"}, {"1.0+9f8e7d6", "1.0+1a2b3c4"}} {
		s, v := newSite(t), newVisitor(t, keyA)
		first, second := app(versions[0], keyA), app(versions[1], keyA)
		second.data = map[string]string{"fix": "1"}
		for _, o := range []offer{first, second, second} {
			s.publish("/", o)
			v.runs(s.URL, o)
		}
		s.publish("/", first)
		v.refuses(s.URL, "an earlier build")
		first.version = "1.0.1"
		s.publish("/", first)
		v.runs(s.URL, first)
		s.publish("/", second)
		v.refuses(s.URL, "older")
	}
}

func TestKeyRotation(t *testing.T) {
	s := newSite(t)
	steady, late := newVisitor(t, keyA, keyB), newVisitor(t, keyA, keyB)
	s.publish("/", app("1", keyA))
	late.runs(s.URL, app("1"))
	for _, o := range []offer{app("1", keyA), app("2", keyA, keyB), app("3", keyB)} {
		s.publish("/", o)
		steady.runs(s.URL, o)
	}
	late.refuses(s.URL, "run it once with --trust")
	late.trust(true, keyB)
	late.runs(s.URL, app("3"))
	s.publish("/", app("2", keyA, keyB))
	late.refuses(s.URL, "the older app 2")
	s.publish("/", app("4", keyA))
	steady.refuses(s.URL, "not signed by the key "+bundle.KeyID(keyB.public.ID()))
}

func TestARunThatIsOvertaken(t *testing.T) {
	s, slow, fast := newSite(t), newVisitor(t), newVisitor(t)
	fast.HistoryDir = slow.HistoryDir
	s.publish("/", app("1"))
	slow.Translate = func(_ context.Context, t bundle.Translation) ([]byte, error) {
		s.publish("/", app("2"))
		fast.runs(s.URL, app("2"))
		return t.Pexe, nil
	}
	slow.refuses(s.URL, "the older app 1")
}

func TestFaultyHistory(t *testing.T) {
	s, v := newSite(t), newVisitor(t)
	s.publish("/", app("1"))
	v.runs(s.URL, app("1"))
	file := must(filepath.Glob(filepath.Join(v.HistoryDir, "*.json")))[0]
	for text, reason := range map[string]string{"": "--forget", "{}": "names no release", `{"format": 2, "name": 1}`: "format 2 is newer"} {
		must(0, os.WriteFile(file, []byte(text), 0o600))
		v.Forget = false
		v.refuses(s.URL, reason)
		v.Forget = true
		v.runs(s.URL, app("1"))
	}
	for _, v.HistoryDir = range []string{"", filepath.Join(file, "no folder")} {
		v.Forget = false
		v.runs(s.URL, app("1"), "an older release would not be refused")
	}
}

// The fixture is frozen, and so is its name.
func TestHistoryVersion1(t *testing.T) {
	c := Client{HistoryDir: "testdata/v1"}
	got := must(c.newVisit(must(parseEntry("HTTPS://user@Example.com/app?token=1"))).history.last())
	earlier := must(releaseOf(t.Context(), must(bundle.Load(t.Context(), folderOf(t, app("1.10")))), nil))
	want := &release{Name: "app", Version: "1.10", Signers: []bundle.PublicKey{keyA.public}, Content: "0123", Earlier: []string{earlier.Content}}
	if diff := cmp.Diff(want, got, cmp.Comparer(func(a, b bundle.PublicKey) bool { return a.Equal(b) })); diff != "" {
		t.Error(diff)
	}
}

func folderOf(t *testing.T, o offer) bundle.Folder {
	dir := t.TempDir()
	for name, content := range o.files() {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return bundle.OpenFolder(dir)
}

func TestVersionOrder(t *testing.T) {
	compare := func(a, b string) int {
		x, xOrdered := parseVersion(a)
		y, yOrdered := parseVersion(b)
		if !xOrdered || !yOrdered {
			t.Fatalf("%s or %s has no order", a, b)
		}
		return x.compare(y)
	}
	for _, ascending := range [][]string{
		{"0", "0.0.1", "0.9", "v1", "1.9", "1.9.1", "V1.10", "release-2", "10", "99999999999999999999998", "99999999999999999999999"},
		{"1.0.0-0.3", "1.0.0-alpha", "1.0.0-alpha.1", "1.0.0-alpha.beta", "1.0.0-beta", "1.0.0-beta.2", "1.0.0-beta.11", "1.0.0-rc.1", "1.0.0"},
		{"1.0.dev3", "1.0a1", "1.0b2", "1.0rc9", "1.0~RC10", "1.0", "1.0.post1", "1.0.1"},
		{"1.0.2", "1.0.2a", "1.0.2b", "1.0.3"},
		{"v1.2-rc1", "v1.2-rc1-3-gfedcba9", "v1.2", "v1.2-9-gfedcba9", "v1.2-14-g0123abc", "v1.3"},
		{"2024-09-30", "2024-10-01", "2024-10-01.1", "2025.01"},
		{"20240930", "20241001"},
		{"1.0+9", "1.0+10", "1.1+1"},
	} {
		for i, a := range ascending {
			for _, b := range ascending[i+1:] {
				if compare(a, b) >= 0 || compare(b, a) <= 0 {
					t.Errorf("%s is not older than %s", a, b)
				}
			}
		}
	}
	for _, same := range []string{"v1.0", "1", "01.00.0", "1.0+abc9", "1.0+7", "1.0-9fedcba"} {
		if compare("1.0", same) != 0 {
			t.Errorf("%s differs from 1.0", same)
		}
	}
	if slices.ContainsFunc([]string{"", "nightly", "3fa9c21", "g3fa9c21-dirty", "é"}, func(text string) bool {
		_, ordered := parseVersion(text)
		return ordered
	}) {
		t.Error("a name or a hash has an order")
	}
}

func FuzzVersion(f *testing.F) {
	f.Add("1.10-rc.1+5", "v1.2-14-g0123abc")
	f.Fuzz(func(t *testing.T, a, b string) {
		x, _ := parseVersion(a)
		y, _ := parseVersion(b)
		if x.compare(x) != 0 || x.compare(y) != -y.compare(x) {
			t.Errorf("%q and %q have no consistent order", a, b)
		}
	})
}
