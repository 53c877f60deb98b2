package launch

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"aead.dev/minisign"
	"gopkg.in/yaml.v3"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type keyPair struct {
	public bundle.PublicKey
	secret minisign.PrivateKey
}

func newKey(seed byte) keyPair {
	public, secret, err := minisign.GenerateKey(rand.NewChaCha8([32]byte{seed}))
	return keyPair{must(public, err), secret}
}

var keyA, keyB = newKey(1), newKey(2)

// An offer describes a bundle. Its pexe is a mere text, which the tests' translator passes on.
type offer struct {
	name, version, pexe string
	signers             []keyPair
	data                map[string]string
}

func app(version string, signers ...keyPair) offer {
	return offer{name: "app", version: version, pexe: "pexe " + version, signers: signers}
}

func (o offer) files() map[string]string {
	files := map[string]string{"app.pexe": o.pexe, "app.nmf": `{"program": {"portable": {"pnacl-translate": {"url": "app.pexe"}}}}`}
	describe := func(path string) bundle.File { return bundle.Describe(path, []byte(files[path])) }
	m := bundle.Manifest{
		Format: 1, Name: o.name, Version: o.version, ABI: 1, Toolchain: bundle.Toolchain{PNaCl: "1", LLVM: "1"},
		Programs: []bundle.Program{{Name: "app", Pexe: describe("app.pexe"), NMF: describe("app.nmf")}},
	}
	for name, content := range o.data {
		files["data/"+name] = content
		m.Data = append(m.Data, describe("data/"+name))
	}
	manifest := must(yaml.Marshal(m))
	files[bundle.ManifestName] = string(manifest)
	for _, f := range append(m.Files(), describe(bundle.ManifestName)) {
		files[bundle.SumsName] += f.SHA256 + "  " + f.Path + "\n"
	}
	for i, key := range o.signers {
		name := bundle.SignatureName
		if i > 0 {
			name = fmt.Sprintf("%s.%d.minisig", bundle.ManifestName, i+1)
		}
		files[name] = string(minisign.Sign(key.secret, manifest))
	}
	return files
}

func gzipped(content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return packed.String()
}

// A site is a web server on loopback.
type site struct {
	*httptest.Server
	sync.Mutex
	files    map[string]string
	hook     func(w http.ResponseWriter, r *http.Request) (answered bool)
	requests []*http.Request
}

func newSite(t *testing.T) *site {
	s := &site{files: map[string]string{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Lock()
		defer s.Unlock()
		s.requests = append(s.requests, r)
		if s.hook != nil && s.hook(w, r) {
			return
		}
		if content, ok := s.files[r.URL.Path]; ok {
			_, _ = w.Write([]byte(content))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// publish replaces all that the site has.
func (s *site) publish(folder string, o offer) {
	s.Lock()
	defer s.Unlock()
	clear(s.files)
	for name, content := range o.files() {
		s.files[folder+name] = content
	}
}

func (s *site) intercept(hook func(http.ResponseWriter, *http.Request) bool) {
	s.Lock()
	defer s.Unlock()
	s.hook = hook
}

// fail answers with a status for each path that ends in suffix.
func (s *site) fail(suffix string, status int) {
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, suffix) {
			w.WriteHeader(status)
		}
		return strings.HasSuffix(r.URL.Path, suffix)
	})
}

// A visitor is a Client with a cache and a history of its own.
type visitor struct {
	*testing.T
	Client
	warnings, traces string
}

func newVisitor(t *testing.T, trusted ...keyPair) *visitor {
	v := &visitor{T: t}
	v.Client = Client{
		Cache: must(cache.OpenAt(t.TempDir())), HistoryDir: t.TempDir(), Timeout: time.Minute,
		Toolchain: func() (string, error) { return "test", nil },
		Translate: func(_ context.Context, t bundle.Translation) ([]byte, error) { return t.Pexe, nil },
		Warnf:     func(format string, args ...any) { v.warnings += fmt.Sprintf(format, args...) },
		Tracef:    func(format string, args ...any) { v.traces += fmt.Sprintf(format, args...) },
	}
	v.trust(false, trusted...)
	return v
}

func (v *visitor) trust(named bool, keys ...keyPair) {
	v.Trust = bundle.Trust{Required: named}
	for _, key := range keys {
		v.Trust.Keys = append(v.Trust.Keys, key.public)
	}
}

// runs wants the offer's program and data, with a warning that holds the text, or with none.
func (v *visitor) runs(url string, o offer, warning ...string) {
	v.Helper()
	v.warnings = ""
	program, err := v.Prepare(v.Context(), url)
	if err != nil {
		v.Fatalf("%s: %v", url, err)
	}
	if string(program.Nexe) != o.pexe {
		v.Errorf("%s runs %q, not %q", url, program.Nexe, o.pexe)
	}
	for name, want := range o.data {
		if got := must(os.ReadFile(filepath.Join(program.DataDir, name))); string(got) != want {
			v.Errorf("%s: the data file %s holds %q, not %q", url, name, got, want)
		}
	}
	if (v.warnings == "") != (len(warning) == 0) || !strings.Contains(v.warnings, strings.Join(warning, "")) {
		v.Errorf("%s warns %q, want %q", url, v.warnings, warning)
	}
}

func (v *visitor) refuses(url, reason string) string {
	v.Helper()
	_, err := v.Prepare(v.Context(), url)
	if err == nil || !strings.Contains(err.Error(), reason) {
		v.Fatalf("%s gives the error %v, want %q", url, err, reason)
	}
	return err.Error()
}
