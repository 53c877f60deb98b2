package bundle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"aead.dev/minisign"
)

// signatureNames are the files that may hold signatures, in order. Each has its own, since minisign
// and the first release of pnacl read only one from a file.
var signatureNames = func() []string {
	names := []string{SignatureName}
	for n := 2; n <= maxSignatures; n++ {
		names = append(names, fmt.Sprintf("%s.%d.minisig", ManifestName, n))
	}
	return names
}()

// ownNames returns the set of the files that a manifest does not list.
func ownNames() map[string]bool {
	names := map[string]bool{ManifestName: true, SumsName: true}
	for _, name := range signatureNames {
		names[name] = true
	}
	return names
}

// Trust is the keys whose signatures a user accepts.
type Trust struct {
	Keys     []PublicKey
	Required bool // a bundle that none of them signed is refused
}

// Signature says who signed a manifest.
type Signature struct {
	KeyID   string `json:"key_id"`
	Trusted bool   `json:"trusted"` // if not, nothing was checked, and KeyID is a mere claim
	// NextKey is the public key that a trusted one, which is being retired, names to take its place.
	NextKey string `json:"next_key,omitempty"`
	text    []byte
}

// nextKeyComment starts the trusted comment of a key that is being retired. No name or version can stand there.
const nextKeyComment = "pnacl next key "

// Successor returns NextKey, if that is a key.
func (s *Signature) Successor() (key PublicKey, ok bool) {
	ok = key.UnmarshalText([]byte(s.NextKey)) == nil
	return key, ok
}

// NewKeyNote tells a user what to do about a key that they lack.
const NewKeyNote = "if the publisher has a new key, get its .pub file from them, and give it with --trust"

// readSignature reads one file. A signature that claims a trusted key and does not hold comes with an error.
func (b *Bundle) readSignature(ctx context.Context, name string, trust Trust) (*Signature, error) {
	text, err := b.Source.Read(ctx, name, maxSignatureSize)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, byteOrderMark)
	var claim minisign.Signature
	if claim.UnmarshalText(text) != nil {
		return nil, damage(b.errorf(name, "it is no minisign signature"))
	}
	signature := &Signature{KeyID: KeyID(claim.KeyID), text: text}
	i := slices.IndexFunc(trust.Keys, func(key PublicKey) bool { return key.ID() == claim.KeyID })
	if i < 0 {
		return signature, nil
	}
	if signature.Trusted = minisign.Verify(trust.Keys[i], b.text, text); !signature.Trusted {
		return signature, damage(b.errorf(ManifestName, "it does not match its signature by the key %s", signature.KeyID).
			Note("any change breaks a signature, also one of line endings"))
	}
	if rest, retiring := strings.CutPrefix(claim.TrustedComment, nextKeyComment); retiring {
		signature.NextKey, _, _ = strings.Cut(rest, " ")
	}
	return signature, nil
}

// Signature returns the manifest's first signature by a trusted key, or else its first, or nil. With none that
// holds, one that claims a trusted key is an error, whether or not a signature is required.
func (b *Bundle) Signature(ctx context.Context, trust Trust) (*Signature, error) {
	var claims []*Signature
	var broken error
	for i, name := range signatureNames {
		signature, err := b.readSignature(ctx, name, trust)
		if signature == nil {
			// Most bundles have one signature, and servers have many ways to say that there is no second.
			if !errors.Is(err, fs.ErrNotExist) && (i == 0 || ctx.Err() != nil) {
				return nil, err
			} else if !errors.Is(err, fs.ErrNotExist) && trust.Required {
				broken = cmp.Or(broken, errors.Join(b.requireTrusted(claims, trust), err))
			}
			break
		}
		if signature.Trusted {
			return signature, nil
		}
		claims, broken = append(claims, signature), cmp.Or(broken, err)
	}
	if err := cmp.Or(broken, b.requireTrusted(claims, trust)); err != nil || len(claims) == 0 {
		return nil, err
	}
	return claims[0], nil
}

// requireTrusted explains why claims, of which none is trusted, will not do.
func (b *Bundle) requireTrusted(claims []*Signature, trust Trust) error {
	if !trust.Required {
		return nil
	} else if len(claims) == 0 {
		return Damaged(b.errorf(ManifestName, "it is not signed: %s is missing", SignatureName))
	}
	var signers, trusted []string
	for _, claim := range claims {
		signers = append(signers, claim.KeyID)
	}
	for _, key := range trust.Keys {
		trusted = append(trusted, KeyID(key.ID()))
	}
	return b.errorf(ManifestName, "it is signed by the key %s, but you trust %s", strings.Join(signers, " and the key "), strings.Join(trusted, ", ")).
		Note(NewKeyNote)
}

// verifySignatures checks every signature, where a client stops at the first that it trusts.
func (b *Bundle) verifySignatures(ctx context.Context, v *Verdict, trust Trust) {
	missing, sound := "", true
	for _, name := range signatureNames {
		signature, err := b.readSignature(ctx, name, trust)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing = cmp.Or(missing, name)
			continue
		case missing != "":
			err = b.errorf(name, "no client reads it, because %s is missing", missing).Note("give it that name")
		case err == nil:
			v.Signatures = append(v.Signatures, signature)
		}
		if err != nil || signature.Trusted {
			sound = v.Record("signature", name, err) && sound
		}
	}
	if i := slices.IndexFunc(v.Signatures, func(s *Signature) bool { return s.Trusted }); i >= 0 {
		v.Signature = v.Signatures[i]
	} else if err := b.requireTrusted(v.Signatures, trust); err != nil && sound {
		v.Record("signature", SignatureName, err)
	} else if err == nil && len(v.Signatures) > 0 {
		v.Signature = v.Signatures[0]
	}
}
