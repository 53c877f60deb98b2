package launch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// A release is what a client remembers of a bundle, so that a server cannot take it back to an older one.
type release struct {
	Name    string             `json:"name"`
	Version string             `json:"version"`
	Signers []bundle.PublicKey `json:"signers"` // whose signatures were checked
	// Content is a hash of the pexes and the data. Earlier has that of each signed release which this one
	// replaced without a higher version: only that shows which of two is older.
	Content string   `json:"content"`
	Earlier []string `json:"earlier"`
	// Awaited is a higher version that was offered, and signed, but could not be downloaded.
	Awaited string `json:"awaited,omitempty"`
	// Retired are the keys that have named a next one, which signed too. Once a release has run without one, it cannot come back.
	Retired []bundle.PublicKey `json:"retired,omitempty"`
	Claim   string             `json:"-"` // the id of a key that is said to have signed it, and that the client lacks
}

const (
	maxEarlier = 1000
	forgetNote = "if you know that this is right, run it once with --forget"
)

// releaseOf checks b's signatures with each of the keys, and with any that one of those names to take its place.
func releaseOf(ctx context.Context, b *bundle.Bundle, keys []bundle.PublicKey) (*release, error) {
	files := slices.Clone(b.Data)
	for _, p := range b.Programs {
		files = append(files, p.Pexe)
	}
	for _, l := range b.Libraries {
		files = append(files, l.Pexe)
	}
	var parts [][]byte
	for _, f := range files {
		parts = append(parts, []byte(f.Path), []byte(f.SHA256))
	}
	r := &release{Name: b.Name, Version: b.Version, Content: cache.Key(append(parts, []byte(b.Version))...)}
	keys = slices.Clone(keys)
	var handovers [][2]bundle.PublicKey
	for i := 0; i < len(keys); i++ { // the list grows, once for each signature at most
		key := keys[i]
		if r.signedBy(key) {
			continue
		}
		signature, err := b.Signature(ctx, bundle.Trust{Keys: []bundle.PublicKey{key}})
		if err != nil {
			return nil, err
		}
		if signature == nil {
			break
		} else if !signature.Trusted {
			r.Claim = signature.KeyID
			continue
		}
		r.Signers = append(r.Signers, key)
		if next, retiring := signature.Successor(); retiring {
			keys, handovers = append(keys, next), append(handovers, [2]bundle.PublicKey{key, next})
		}
	}
	for _, handover := range handovers {
		if r.signedBy(handover[1]) {
			r.Retired = append(r.Retired, handover[0])
		}
	}
	return r, nil
}

func holds(keys []bundle.PublicKey, key bundle.PublicKey) bool {
	return slices.ContainsFunc(keys, func(other bundle.PublicKey) bool { return other.Equal(key) })
}

func (r *release) signedBy(key bundle.PublicKey) bool { return holds(r.Signers, key) }

// keysAfter returns the keys to check the next release with. Whoever has a retired key could otherwise add
// its signature to a true release, and then sign the next alone.
func (r *release) keysAfter(trusted []bundle.PublicKey) []bundle.PublicKey {
	return slices.Concat(r.Signers, slices.DeleteFunc(slices.Clone(trusted), func(key bundle.PublicKey) bool { return holds(r.Retired, key) }))
}

func (r *release) String() string {
	if r.Version == "" {
		return r.Name + " without a version"
	}
	return r.Name + " " + r.Version
}

// follow makes r the successor of last, or says why it cannot be. A nil r is a program outside a bundle.
// If the user named the keys to trust, they may be others than before.
func (r *release) follow(last *release, url string, namedKeys bool) error {
	if last == nil {
		return nil
	}
	refuse := func(format string, args ...any) *diag.Error {
		return diag.Errorf(diag.Pos{File: url}, "%v ran from here before, but now the server offers %s", last, fmt.Sprintf(format, args...))
	}
	const republishNote = "to roll back, the publisher signs the old bundle with a higher version: pnacl sign --version"
	if r == nil {
		return refuse("a program without a manifest").Note(forgetNote)
	}
	if len(last.Signers) > 0 && !namedKeys && !slices.ContainsFunc(last.Signers, r.signedBy) {
		var ids []string
		for _, key := range last.Signers {
			ids = append(ids, bundle.KeyID(key.ID()))
		}
		err := refuse("%v, which is not signed by the key %s", r, strings.Join(ids, " or "))
		switch {
		case len(r.Signers) > 0:
			return err.Note("it is signed by your key %s; if that is this publisher's new key, run it once with --trust and that key", bundle.KeyID(r.Signers[0].ID()))
		case slices.ContainsFunc(last.Retired, func(key bundle.PublicKey) bool { return bundle.KeyID(key.ID()) == r.Claim }):
			return err.Note("it is signed by the key %s, which the publisher has retired", r.Claim)
		case r.Claim != "":
			return err.Note("it is signed by the key %s, which you lack", r.Claim).Note(bundle.NewKeyNote)
		}
		return bundle.Damaged(err.Note(forgetNote)) // the signature may be yet to come
	}
	if r.Name != last.Name {
		return refuse("another program, %v", r).Note(forgetNote)
	}
	was, wasOrdered := parseVersion(last.Version)
	is, isOrdered := parseVersion(r.Version)
	switch {
	case wasOrdered && !isOrdered:
		return refuse("%v, which may be older", r).Note(republishNote).Note(forgetNote)
	case wasOrdered && is.compare(was) < 0:
		return refuse("the older %v", r).Note(republishNote).Note(forgetNote)
	case slices.Contains(last.Earlier, r.Content):
		return refuse("an earlier build, %v, which that one replaced", r).Note(republishNote).Note(forgetNote)
	case isOrdered && (!wasOrdered || is.compare(was) > 0):
	case r.Content != last.Content && len(last.Signers) > 0:
		r.Earlier = slices.Concat(last.Earlier[max(len(last.Earlier)+1-maxEarlier, 0):], []string{last.Content})
	default:
		r.Earlier = last.Earlier
	}
	r.Retired = slices.Concat(last.Retired, slices.DeleteFunc(r.Retired, func(key bundle.PublicKey) bool { return holds(last.Retired, key) }))
	if r.Awaited = ""; isHigher(last.Awaited, r.Version) {
		r.Awaited = last.Awaited
	}
	return nil
}

// isHigher takes any version to be higher than none.
func isHigher(version, than string) bool {
	a, aOrdered := parseVersion(version)
	b, bOrdered := parseVersion(than)
	return aOrdered && (!bOrdered || a.compare(b) > 0)
}
