package launch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
)

// stored makes archives of one size from offers of one size.
func stored(o offer) []byte {
	var packed bytes.Buffer
	compressed := must(gzip.NewWriterLevel(&packed, gzip.NoCompression))
	w := tar.NewWriter(compressed)
	for name, content := range o.files() {
		must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
		must(w.Write([]byte(content)))
	}
	must(0, w.Close())
	must(0, compressed.Close())
	return packed.Bytes()
}

// A meter counts the bytes of a body, and may hide a header from a 304.
type meter struct {
	http.ResponseWriter
	sent *int
	hide string
}

func (m meter) WriteHeader(status int) {
	if status == http.StatusNotModified {
		m.Header().Del(m.hide)
	}
	m.ResponseWriter.WriteHeader(status)
}

func (m meter) Write(p []byte) (int, error) {
	*m.sent += len(p)
	return m.ResponseWriter.Write(p)
}

func TestAnUnchangedArchive(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	old := now.Add(-time.Hour)
	for name, c := range map[string]struct {
		first, second time.Time
		tagged        bool // by time and size, as nginx does
		hide          string
	}{
		"a tag":                        {old, old.Add(time.Minute), true, ""},
		"a time":                       {old, old.Add(time.Minute), false, ""},
		"an earlier time":              {old, old.Add(-time.Minute), false, ""},
		"an earlier time, not told":    {old, old.Add(-time.Minute), false, "Last-Modified"},
		"one time for all files":       {old, old, false, ""},
		"a tag of that time":           {old, old, true, ""},
		"two uploads in one second":    {now, now, true, ""},
		"a time that a build has made": {time.Unix(1, 0), time.Unix(1, 0), true, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s, v, sent := newSite(t), strictVisitor(t), 0
			publish := func(o offer, modified time.Time) {
				content := stored(o)
				s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
					if w.Header().Set("Date", now.Format(http.TimeFormat)); c.tagged {
						w.Header().Set("ETag", fmt.Sprintf(`"%x-%x"`, modified.Unix(), len(content)))
					}
					http.ServeContent(meter{w, &sent, c.hide}, r, "", modified, bytes.NewReader(content))
					return true
				})
			}
			runs := func(o offer, downloads bool) {
				t.Helper()
				v.runs(s.URL+"/app.tgz", o)
				s.Lock()
				defer s.Unlock()
				if (sent > tailSize) != downloads {
					t.Errorf("%s took %d bytes", o.pexe, sent)
				}
				sent = 0
			}
			for i, modified := range []time.Time{c.first, c.second} {
				o := withNote(fmt.Sprint(i+1), keyA)
				publish(o, modified)
				runs(o, true)
				runs(o, false)
				runs(o, false)
			}
			v.Cache = must(cache.OpenAt(t.TempDir()))
			runs(withNote("2"), true)
			v.trust(true, keyB)
			v.refuses(s.URL+"/app.tgz", "but you trust")
		})
	}
}

func TestAServerWithOneTimeAndNoRanges(t *testing.T) {
	s, v, modified := newSite(t), strictVisitor(t), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Format(http.TimeFormat)
	for hour, c := range []struct{ offered, run string }{{"1", "1"}, {"2", "1"}, {"2", "2"}} {
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Date", time.Date(2030, 1, 2, 13*hour, 0, 0, 0, time.UTC).Format(http.TimeFormat))
			if w.Header().Set("Last-Modified", modified); r.Header.Get("If-Modified-Since") == modified {
				w.WriteHeader(http.StatusNotModified)
			} else {
				must(w.Write(stored(app(c.offered, keyA))))
			}
			return true
		})
		v.runs(s.URL+"/app.tgz", app(c.run))
	}
}

func TestARedirectToAnotherArchive(t *testing.T) {
	s, v, modified := newSite(t), strictVisitor(t), time.Now().Add(-time.Hour)
	for _, version := range []string{"1", "2"} {
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, "latest") {
				http.Redirect(w, r, "/"+version+".tgz", http.StatusFound)
			} else {
				http.ServeContent(w, r, "", modified, bytes.NewReader(stored(app(version, keyA))))
			}
			return true
		})
		v.runs(s.URL+"/latest.tgz", app(version))
	}
}

func TestAZipWhoseEndHasNotChanged(t *testing.T) {
	s, v := newSite(t), strictVisitor(t)
	for _, version := range []string{"1", "2"} {
		var packed bytes.Buffer
		w, files := zip.NewWriter(&packed), app(version, keyA).files()
		for _, name := range slices.Sorted(maps.Keys(files)) {
			must(must(w.CreateHeader(&zip.FileHeader{Name: name})).Write([]byte(files[name])))
		}
		must(0, w.SetComment(strings.Repeat("x", tailSize)))
		must(0, w.Close())
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			http.ServeContent(w, r, "", time.Unix(1, 0), bytes.NewReader(packed.Bytes()))
			return true
		})
		v.runs(s.URL+"/app.zip", app(version))
	}
}
