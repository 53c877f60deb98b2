package launch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aead.dev/minisign"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func withNote(version string, signers ...keyPair) offer {
	o := app(version, signers...)
	o.data = map[string]string{"note": "note " + version, "only " + version: "more"}
	return o
}

func (s *site) put(name, content string) {
	s.Lock()
	defer s.Unlock()
	s.files["/"+name] = content
}

// Files arrive in any order, and each is seen cut short. Whenever a client calls, it runs one whole release.
func TestEveryStateOfAnUpload(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		signers := [][]keyPair{{keyA}, {keyB, keyA}, {keyA}, nil}[seed%4]
		s, v, old, next := newSite(t), newVisitor(t, keyA), withNote("1", signers...), withNote("2", signers...)
		v.Trust.Required = seed%4 < 2
		s.publish("/", old)
		v.runs(s.URL, old)
		files, updated := next.files(), false
		names := slices.Sorted(maps.Keys(files))
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for _, name := range names {
			whole := files[name]
			cuts := []int{0, random.IntN(len(whole)), len(whole)}
			if i := strings.Index(whole, "data:"); i > 0 { // what is left is a manifest too
				cuts[1] = i
			}
			for _, cut := range cuts {
				s.put(name, whole[:cut])
				program, err := v.Prepare(t.Context(), s.URL)
				if err != nil {
					t.Fatalf("seed %d, with %d bytes of %s: %v", seed, cut, name, err)
				}
				updated = updated || string(program.Nexe) == next.pexe
				want := map[bool]offer{false: old, true: next}[updated]
				if data, _ := filepath.Glob(program.DataDir + "/only " + want.version); string(program.Nexe) != want.pexe || data == nil {
					t.Fatalf("seed %d, with %d bytes of %s: %q runs, with the data %q", seed, cut, name, program.Nexe, data)
				}
			}
		}
		v.runs(s.URL, next)
	}
}

func TestAFallbackIsNeverSilent(t *testing.T) {
	for reason, spoil := range map[string]func(map[string]string){
		"app.pexe: the server answers 404":   func(files map[string]string) { delete(files, "/app.pexe") },
		"data/note: its SHA-256":             func(files map[string]string) { files["/data/note"] = "note 0" },
		"does not match its signature":       func(files map[string]string) { files["/manifest.yaml"] += "\n" },
		"app 3, which is not signed by the ": func(files map[string]string) { delete(files, "/manifest.yaml.minisig") },
		"manifest.yaml: it is empty":         func(files map[string]string) { files["/manifest.yaml"] = "" },
	} {
		s, v, old := newSite(t), newVisitor(t, keyA), withNote("1", keyA)
		s.publish("/", old)
		v.runs(s.URL, old)
		s.publish("/", withNote("3", keyA))
		spoil(s.files)
		v.runs(s.URL, old, reason)
		v.runs(s.URL, old, "running the copy from the last visit, app 1")
		v.NoFallback = true
		v.refuses(s.URL, reason)
		v.NoFallback = false
		v.trust(true, keyB) // the copy gets no more trust than a download
		v.refuses(s.URL, "")
	}
}

func TestAnUpdateThatIsHeldBack(t *testing.T) {
	s, v, old := newSite(t), strictVisitor(t), app("1", keyA)
	s.publish("/", old)
	v.runs(s.URL, old)

	s.publish("/", app("9", keyA))
	s.put(bundle.SignatureName, app("8", keyA).files()[bundle.SignatureName])
	v.runs(s.URL, old, "does not match its signature")
	s.publish("/", old)
	v.runs(s.URL, old) // anyone can claim a version

	s.publish("/", app("3", keyA))
	delete(s.files, "/app.pexe")
	v.runs(s.URL, old, "404")
	for _, o := range []offer{old, old, app("2", keyA)} {
		s.publish("/", o)
		v.runs(s.URL, o, "has offered the signed version 3")
	}
	s.publish("/", old)
	v.refuses(s.URL, "the older app 1")
	s.publish("/", app("3", keyA))
	v.runs(s.URL, app("3"))

	s.fail(bundle.ManifestName, http.StatusNotFound)
	v.refuses(s.URL, "404")
}

func TestAHalfUploadedArchive(t *testing.T) {
	s, v, old, next := newSite(t), strictVisitor(t), withNote("1", keyA), withNote("2", keyA)
	s.put("app.tgz", gzipped(tarOf(old)))
	v.runs(s.URL+"/app.tgz", old)
	whole := gzipped(tarOf(next))
	for _, cut := range []int{0, 1, len(whole) / 2, len(whole) - 1} {
		s.put("app.tgz", whole[:cut])
		v.runs(s.URL+"/app.tgz", old, "cut short")
	}
	s.put("app.tgz", whole)
	v.runs(s.URL+"/app.tgz", next)
}

func TestAKeyNamesTheNext(t *testing.T) {
	s, keyC := newSite(t), newKey(3)
	retiring := func(version string, old, next keyPair, signers ...keyPair) offer {
		o := app(version, append([]keyPair{old}, signers...)...)
		s.publish("/", o)
		comment := fmt.Sprint("pnacl next key ", next.public, " for app")
		s.put(bundle.SignatureName, string(minisign.SignWithComments(old.secret, []byte(o.files()[bundle.ManifestName]), comment, "")))
		return o
	}
	v, absent := newVisitor(t, keyA), newVisitor(t, keyA)
	s.publish("/", app("1", keyA))
	v.runs(s.URL, app("1"))
	absent.runs(s.URL, app("1"))

	retiring("2", keyC, keyB, keyB) // a stranger names nobody
	v.refuses(s.URL, "which you lack")
	v.runs(s.URL, retiring("2", keyA, keyB, keyB), "add --trust "+keyB.public.String())
	s.publish("/", app("3", keyB))
	v.runs(s.URL, app("3"))
	absent.refuses(s.URL, "signed by the key "+bundle.KeyID(keyB.public.ID())+", which you lack")

	// Whoever gets hold of the old key now can neither sign nor name another.
	retiring("4", keyA, keyB)
	v.refuses(s.URL, "not signed by the key "+bundle.KeyID(keyB.public.ID()))
	retiring("4", keyA, keyC, keyC)
	v.refuses(s.URL, "not signed by the key "+bundle.KeyID(keyB.public.ID()))

	// Nor does it help to sign beside the new key first.
	s.publish("/", app("3", keyB, keyA))
	v.runs(s.URL, app("3"))
	s.publish("/", app("4", keyA))
	v.refuses(s.URL, "which the publisher has retired")
}
