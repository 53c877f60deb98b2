package bundle

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

const zeroHash = "0000000000000000000000000000000000000000000000000000000000000000"

const sampleManifest = `format: 1
name: café 日本
version: 1.10
abi: 1
toolchain: {pnacl: 0.1.0, llvm: 22.1.8}
optimization: 2
programs:
  - name: app
    pexe: {path: app.pexe, size: 10, sha256: ` + zeroHash + `}
    nmf: {path: app.nmf, size: 11, sha256: ` + zeroHash + `}
    nexes:
      - arch: x86-64
        variant: x86-64-v3
        path: x86-64-v3/app.nexe
        size: 12
        sha256: ` + zeroHash + `
        build_id: 12345678
data:
  - {path: data/naïve name.txt, size: 0, sha256: ` + zeroHash + `}
`

// savedForms returns a text as editors and checkouts leave it.
func savedForms(text string) map[string]string {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	return map[string]string{
		"clean":            text,
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"byte order mark":  "\ufeff" + text,
		"both":             "\ufeff# title\r\n" + strings.ReplaceAll(text, "\n", "\r\n"),
		"comments":         "# title\n\n" + strings.ReplaceAll(text, "\n", "  # remark\n"),
		"document markers": "---\n" + text + "...\n",
		"no final newline": strings.TrimSpace(text),
		"UTF-16":           string(wide),
	}
}

func TestManifestAsSaved(t *testing.T) {
	want := &Manifest{
		Format: 1, Name: "café 日本", Version: "1.10", ABI: 1, Toolchain: Toolchain{"0.1.0", "22.1.8"}, Optimization: 2,
		Programs: []Program{{
			Name: "app", Pexe: File{"app.pexe", 10, zeroHash}, NMF: File{"app.nmf", 11, zeroHash},
			Nexes: []Nexe{{
				Arch: "x86-64", Variant: "x86-64-v3",
				File: File{"x86-64-v3/app.nexe", 12, zeroHash}, NexeFacts: NexeFacts{BuildID: "12345678"},
			}},
		}},
		Data: []File{{"data/naïve name.txt", 0, zeroHash}},
	}
	for form, text := range savedForms(sampleManifest) {
		got, err := ParseManifest(ManifestName, []byte(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", form, err, diff)
		}
	}
}

func TestBadManifest(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"format: 1", "novelty: 1\nformat: 3", "m.yaml:2: format 3 is newer than this pnacl"},
		{"format: 1\n", "", "m.yaml:1: the file lacks the key format"},
		{"abi: 1", "abi: 1\nabi: 1", "m.yaml:5: abi is already set on line 4"},
		{"build_id", "buildid", "m.yaml:17: unknown key \"buildid\"\n  did you mean build_id?"},
		{"path: app.pexe", "path: ../app.pexe", `m.yaml:9: the path "../app.pexe" leaves the bundle`},
		{"path: app.pexe", "path: /app.pexe", "leaves the bundle"},
		{"path: app.pexe", "path: a//app.pexe", "single slashes"},
		{"path: app.pexe", `path: a\app.pexe`, "single slashes"},
		{"path: app.pexe", `path: "a\napp.pexe"`, "one line"},
		{"path: app.pexe", "path: app.nmf", "two files have the path app.nmf"},
		{"path: app.pexe", "path: manifest.yaml", "two files have the path manifest.yaml"},
		{"path: app.pexe", "path: x86-64-v3", "both a file and the folder"},
		{"path: data/", "path: other/", "not in the folder data"},
		{"size: 10", "size: 99999999999", "outside the limits"},
		{"size: 10", "size: -1", "outside the limits"},
		{"size: 10", "size: 010", "whole number"},
		{"sha256: 0", "sha256: ", "64 lower-case hexadecimal digits"},
		{"name: app", "name: ../app", "cannot be a name"},
		{"name: app", "name:", "m.yaml:8: name has no value"},
		{"abi: 1\ntoolchain: {pnacl: 0.1.0", "abi: &a 1\ntoolchain: {pnacl: *a", "aliases"},
		{"data:", "---\ndata:", "more follows the first YAML document"},
		{sampleManifest, "", "it is empty"},
		{sampleManifest, "<html>Not found</html>", `must be lines of "key: value"`},
		{sampleManifest, strings.Repeat("[", 1<<20), "it is not YAML"},
		{sampleManifest, strings.Repeat(" ", MaxManifestSize+1), "larger than the limit"},
	} {
		_, err := ParseManifest("m.yaml", []byte(strings.Replace(sampleManifest, c.old, c.new, 1)))
		wantError(t, err, c.want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v; want one with %q", err, want)
	}
}

func loadConfig(t *testing.T, text string) (c Config, dir string, err error) {
	dir = t.TempDir()
	path := filepath.Join(dir, ConfigName)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	err = c.Load(path)
	return c, dir, err
}

func TestConfigAsSaved(t *testing.T) {
	const text = `name: no
version: 1.10
programs:
  - out/café.pexe
  - {name: tool, pexe: /abs/b.pexe}
data:
  - my assets
  - {from: x.bin, to: tables/x}
isas: [arm]
variants: [x86-64-v3]
optimization: 3
split_debug: yes
`
	for form, text := range savedForms(text) {
		got, dir, err := loadConfig(t, text)
		want := Config{
			Name: "no", Version: "1.10", ISAs: []string{"arm"}, Variants: []string{"x86-64-v3"}, Optimization: 3, SplitDebug: true,
			Programs: []ProgramConfig{{Pexe: dir + "/out/café.pexe"}, {"tool", "/abs/b.pexe"}},
			Data:     []DataConfig{{From: dir + "/my assets"}, {From: dir + "/x.bin", To: "tables/x"}},
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", form, err, diff)
		}
	}
}

func TestBadConfig(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\noptimisation: 2":            "pnacl.yaml:2: unknown key \"optimisation\"\n  did you mean optimization?",
		"colour: red":                         "the keys here are format, name, version, programs",
		"programs:\n  - pexe: a\n    nane: b": "pnacl.yaml:3: unknown key \"nane\"\n  did you mean name?",
		"programs:\n  - name: b":              "pnacl.yaml:2: an item of programs lacks the key pexe",
		"isas:\n  - arm\n  - x86_64":          "pnacl.yaml:3: unknown architecture \"x86_64\"\n  did you mean x86-64?",
		"isas: arm":                           "isas must be a list",
		"optimization: 2.5":                   "whole number",
		"optimization: 4":                     "must be 0, 1, 2 or 3",
		"split_debug: maybe":                  "true or false",
		"version: [1]":                        "single plain value",
		"hardening: full":                     "pnacl.yaml:1: the hardening \"full\" is none of warn, error, linearize",
		"format: 2":                           "newer than this pnacl",
		"programs:\n\t- a.pexe":               "line 2 is indented with a tab",
		"name:\u00a0a\nversion: 1":            "line 1 has a no-break space",
		"name: caf\xe9":                       "UTF-8",
	} {
		_, _, err := loadConfig(t, text)
		wantError(t, err, want)
	}
}

// Whatever a user calls things, the manifest and the .nmf give the same text back.
func TestNamesStayText(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(` :#-?%&*!|>'"{}[],~.01eE_`))),
		rapid.SampledFrom([]string{"null", "~", "no", "1.10", "0x1F", "1e3", "2001-01-01", "<<", "=", "http:"}))
	rapid.Check(t, func(t *rapid.T) {
		name := text.Filter(func(s string) bool { return checkName(s) == nil }).Draw(t, "name")
		want := &Manifest{
			Format: Format, Name: name, Version: name,
			Programs: []Program{{Name: name, Pexe: Describe(name+".pexe", nil), NMF: Describe(name+".nmf", nil), Nexes: []Nexe{}}},
		}
		if diff := reread(want); diff != "" {
			t.Fatal(diff)
		}
		nmf, err := nmfText(&want.Programs[0], 1)
		if err != nil {
			t.Fatal(err)
		}
		if path, level, err := PexeOfNMF(nmf); err != nil || path != name+".pexe" || level != 1 {
			t.Fatalf("%s gives %q, %d, %v", nmf, path, level, err)
		}
	})
}

// reread describes what changes when m is written and read.
func reread(m *Manifest) string {
	text, err := m.marshal()
	if err != nil {
		return err.Error()
	}
	again, err := ParseManifest(ManifestName, text)
	if err != nil {
		return err.Error()
	}
	return cmp.Diff(m, again, cmpopts.EquateEmpty())
}

func FuzzManifest(f *testing.F) {
	for _, text := range savedForms(sampleManifest) {
		f.Add([]byte(text))
	}
	f.Add([]byte(`{"program": {"portable": {"pnacl-translate": {"url": "a%20b.pexe"}}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if path, _, err := PexeOfNMF(text); err == nil && !filepath.IsLocal(path) {
			t.Errorf("an .nmf's path %q was accepted", path)
		}
		m, err := ParseManifest(ManifestName, text)
		if err != nil {
			return
		}
		for _, file := range m.Files() {
			if !filepath.IsLocal(file.Path) || file.Size < 0 || file.Size > MaxFileSize || checkHash(file.SHA256) != nil {
				t.Errorf("%+v was accepted", file)
			}
		}
		if diff := reread(m); diff != "" {
			t.Error(diff)
		}
	})
}
