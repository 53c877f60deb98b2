package bundle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
)

// nmf is a Native Client manifest. Its "program" has a key for each ISA, and "portable".
type nmf struct {
	Program map[string]nmfEntry `json:"program"`
}

type nmfEntry struct {
	URL       string       `json:"url,omitempty"`
	Translate *nmfPortable `json:"pnacl-translate,omitempty"`
}

type nmfPortable struct {
	URL      string `json:"url"`
	OptLevel *int   `json:"optlevel,omitempty"`
}

const nmfPortableKey = "portable"

// nmfText lists p's pexe and its nexes, but for the variants, which the format cannot express.
func nmfText(p *Program, optLevel int) ([]byte, error) {
	link := func(f File) string { return (&url.URL{Path: f.Path}).String() }
	entries := map[string]nmfEntry{nmfPortableKey: {Translate: &nmfPortable{URL: link(p.Pexe), OptLevel: &optLevel}}}
	for _, n := range p.Nexes {
		if n.Variant == "" {
			entries[n.Arch] = nmfEntry{URL: link(n.File)}
		}
	}
	text, err := json.MarshalIndent(nmf{entries}, "", "  ")
	return append(text, '\n'), err
}

// PexeOfNMF returns the path of the pexe that a Native Client manifest names, relative to
// the manifest's folder, and the level at which to translate it.
func PexeOfNMF(text []byte) (path string, optLevel int, err error) {
	var n nmf
	if err := json.Unmarshal(bytes.TrimPrefix(text, byteOrderMark), &n); err != nil {
		return "", 0, fmt.Errorf("not a Native Client manifest: %w", err)
	}
	portable := n.Program[nmfPortableKey].Translate
	if portable == nil {
		return "", 0, fmt.Errorf("it names no pexe in program.portable.pnacl-translate, which is all that counts without a manifest")
	}
	link, err := url.Parse(portable.URL)
	if err != nil {
		return "", 0, err
	}
	if link.Scheme != "" || link.Host != "" {
		return "", 0, fmt.Errorf("the URL %q leaves the bundle", portable.URL)
	}
	path, optLevel = trimDotSlash(link.Path), 2
	if portable.OptLevel != nil {
		optLevel = min(max(*portable.OptLevel, 0), 3)
	}
	return path, optLevel, CheckPath(path)
}

// QueryOfNMF returns the query in the URL of the pexe, if it has one.
func QueryOfNMF(text []byte) string {
	var n nmf
	if json.Unmarshal(bytes.TrimPrefix(text, byteOrderMark), &n) == nil && n.Program[nmfPortableKey].Translate != nil {
		if link, err := url.Parse(n.Program[nmfPortableKey].Translate.URL); err == nil {
			return link.RawQuery
		}
	}
	return ""
}

var byteOrderMark = []byte("\ufeff")
