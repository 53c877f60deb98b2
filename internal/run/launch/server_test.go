package launch

import (
	"archive/tar"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func tarOf(o offer) string {
	var packed strings.Builder
	w := tar.NewWriter(&packed)
	for name, content := range o.files() {
		must(0, w.WriteHeader(&tar.Header{Name: "app/" + name, Size: int64(len(content))}))
		must(w.Write([]byte(content)))
	}
	must(0, w.Close())
	return packed.String()
}

func withData() offer {
	o := app("1", keyA)
	o.data = map[string]string{"a b?#%:é.txt": "text", "page.html": "<html>", "table.gz": gzipped("table"), "empty": ""}
	return o
}

func strictVisitor(t *testing.T) *visitor {
	v := newVisitor(t)
	v.trust(true, keyA)
	return v
}

// redirect sends each request elsewhere for which to gives an address.
func (s *site) redirect(to func(r *http.Request) string) {
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		location := to(r)
		if location != "" {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusFound)
		}
		return location != ""
	})
}

func TestPathsFollowARedirect(t *testing.T) {
	front, store, o := newSite(t), newSite(t), withData()
	front.publish("/v1/", o)
	store.publish("/v1/", o)
	for _, target := range []string{"../v1/", store.URL + "/v1/"} {
		for _, entry := range []string{bundle.ManifestName, "app.nmf"} {
			front.redirect(func(r *http.Request) string { return map[string]string{"/latest/" + entry: target + entry}[r.URL.Path] })
			strictVisitor(t).runs(front.URL+"/latest/"+entry, o)
		}
	}
}

func TestEachFileHasItsOwnRedirect(t *testing.T) {
	front, store, o := newSite(t), newSite(t), withData()
	store.publish("/", o)
	front.redirect(func(r *http.Request) string { return fmt.Sprintf("%s/blobs/%x?ticket=%[2]x", store.URL, r.URL.Path) })
	store.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if _, err := fmt.Sscanf(r.RequestURI, "/blobs/%x?ticket="+path.Base(r.URL.Path), &r.URL.Path); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return true
		}
		return false
	})
	strictVisitor(t).runs(front.URL, o)
}

func TestQueryGoesToEveryFile(t *testing.T) {
	s, o := newSite(t), withData()
	s.publish("/v1/", o)
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		switch {
		case r.URL.RawQuery != "sig=a%2Fb&x" || user+password != "ab":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/latest/manifest.yaml":
			http.Redirect(w, r, s.URL+"/v1/manifest.yaml?"+r.URL.RawQuery, http.StatusFound)
		default:
			return false
		}
		return true
	})
	for _, entry := range []string{"/v1", "/v1/", "/v1/manifest.yaml", "/v1/app.nmf", "/latest"} {
		strictVisitor(t).runs(strings.Replace(s.URL, "//", "//a:b@", 1)+entry+"?sig=a%2Fb&x#part", o)
	}
}

func TestALonePexeKeepsItsOwnQuery(t *testing.T) {
	s := newSite(t)
	s.files["/app.nmf"] = `{"program": {"portable": {"pnacl-translate": {"url": "get.pexe?v=2"}}}}`
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/get.pexe" {
			_, _ = fmt.Fprint(w, "pexe ", r.URL.Query().Get("v"))
		}
		return r.URL.Path == "/get.pexe"
	})
	newVisitor(t).runs(s.URL+"/app.nmf?v=1", app("2"))
}

func TestQueryStaysPrivate(t *testing.T) {
	front, store, o := newSite(t), newSite(t), withData()
	store.publish("/", o)
	link := strings.Replace(front.URL, "//", "//SECRET:SECRET@", 1) + "/?token=SECRET"
	front.redirect(func(*http.Request) string { return store.URL + "/manifest.yaml" })
	v := strictVisitor(t)
	v.runs(link, o)
	shown := v.traces
	for _, r := range store.requests {
		shown += fmt.Sprintln(r.RequestURI, r.Header)
	}
	front.fail("", http.StatusTooManyRequests)
	v.runs(link, o, "429")
	shown += v.warnings
	front.fail("", http.StatusNotFound)
	shown += v.refuses(link, "404")
	front.redirect(func(*http.Request) string { return "/%zz?token=SECRET" })
	shown += newVisitor(t).refuses(link, "Location")
	shown += v.refuses(strings.Replace(link, "/?", "/%zz?", 1), "no valid URL")
	shown += v.refuses(strings.Replace(link, "/?", "/a.nexe?", 1), "is a lone nexe")
	if strings.Contains(shown, "SECRET") || strings.Contains(shown, "Authorization") {
		t.Errorf("a secret shows in:\n%s", shown)
	}
}

func TestContentEncoding(t *testing.T) {
	o := withData()
	for name, encode := range map[string]func(file, content string) (coding, body string){
		"all files": func(_, content string) (string, string) { return "gzip", gzipped(content) },
		"twice":     func(_, content string) (string, string) { return "GZIP, x-gzip", gzipped(gzipped(content)) },
		"by suffix": func(file, content string) (string, string) {
			return map[string]string{".gz": "gzip", ".tgz": "x-gzip"}[path.Ext(file)], content
		},
		"no coding": func(_, content string) (string, string) { return "identity", content },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.publish("/", o)
			s.files["/app.tar.gz"], s.files["/app.tgz"] = gzipped(tarOf(o)), gzipped(tarOf(o))
			s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				coding, body := encode(r.URL.Path, s.files[r.URL.Path])
				w.Header().Set("Content-Encoding", coding)
				_, _ = fmt.Fprint(w, body)
				return true
			})
			for _, entry := range []string{"/", "/app.tar.gz", "/app.tgz"} {
				strictVisitor(t).runs(s.URL+entry, o)
			}
		})
	}
}

func TestFaultyContentEncoding(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct{ coding, body, reason string }{
		{"br", "?", "only gzip was asked for"},
		{"gzip", gzipped(strings.Repeat("#", bundle.MaxManifestSize+1)), "larger than"},
		{"gzip", gzipped(strings.Repeat("#", 9999))[:20], "unexpected EOF"},
	} {
		s.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Content-Encoding", c.coding)
			_, _ = fmt.Fprint(w, c.body)
			return true
		})
		newVisitor(t).refuses(s.URL, c.reason)
	}
}

func TestAPageInPlaceOfAMissingFile(t *testing.T) {
	for _, page := range []string{"\ufeff\r\n<!DOCTYPE html>" + strings.Repeat("<p>", 30000), "Not found"} {
		s := newSite(t)
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Content-Type", "text/html") // also for the files that it has
			_, found := s.files[r.URL.Path]
			if !found {
				_, _ = fmt.Fprint(w, page)
			}
			return !found
		})
		s.publish("/", app("1"))
		newVisitor(t, keyA).runs(s.URL, app("1"))
		strictVisitor(t).refuses(s.URL, "it is not signed")
		s.publish("/", app("1", keyA))
		newVisitor(t, keyB, keyA).runs(s.URL, app("1"))
		strictVisitor(t).runs(s.URL, app("1"))
		if page == "Not found" {
			continue
		}
		for _, entry := range []string{"/absent/", "/absent.zip", "/absent.pexe", "/absent.nmf"} {
			newVisitor(t).refuses(s.URL+entry, "a web page")
		}
		delete(s.files, "/manifest.yaml")
		newVisitor(t).runs(s.URL+"/app.nmf", app("1"))
	}
}

func TestOutagesFallBack(t *testing.T) {
	s, v, old := newSite(t), strictVisitor(t), withData()
	s.publish("/", old)
	v.runs(s.URL, old)
	next := app("2", keyA)
	next.data = map[string]string{"new": "data"}
	s.publish("/", next)
	for _, file := range []string{".yaml", ".minisig", ".pexe", "/new"} {
		for _, status := range []int{408, 429, 500, 503} {
			s.fail(file, status)
			v.runs(s.URL, old, fmt.Sprint(status))
			strictVisitor(t).refuses(s.URL, fmt.Sprint(status))
		}
		s.fail(file, http.StatusUnauthorized)
		v.refuses(s.URL, "401")
	}
	s.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Length", "100")
		return true
	})
	v.runs(s.URL, old, "the download was cut")
	s.intercept(nil)
	v.runs(s.URL, next)
}
