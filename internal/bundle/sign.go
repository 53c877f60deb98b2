package bundle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"aead.dev/minisign"
)

// SecretKey is a minisign key that signs manifests.
type SecretKey struct {
	key  minisign.PrivateKey
	path string
}

// PublicKey is a minisign key that a user trusts.
type PublicKey = minisign.PublicKey

// KeyID spells a key's id as minisign does.
func KeyID(id uint64) string { return fmt.Sprintf("%016X", id) }

// ReadSecretKey reads a key file of minisign's, and asks for the password if it has one.
func ReadSecretKey(path string, password func() (string, error)) (*SecretKey, error) {
	text, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	secret := SecretKey{path: path}
	if !minisign.IsEncrypted(text) {
		if secret.key.UnmarshalText(text) != nil {
			return nil, fmt.Errorf("%s is no minisign secret key; make one with minisign -G", path)
		}
		return &secret, nil
	}
	word, err := password()
	if err != nil {
		return nil, err
	}
	if secret.key, err = minisign.DecryptKey(word, text); err != nil {
		return nil, fmt.Errorf("wrong password for %s", path)
	}
	return &secret, nil
}

// ReadPublicKey takes the path of a minisign public key, or the line of base64 in one.
func ReadPublicKey(spec string) (PublicKey, error) {
	var key PublicKey
	if key.UnmarshalText([]byte(spec)) == nil {
		return key, nil
	}
	text, err := readKeyFile(spec)
	if err != nil {
		return key, fmt.Errorf("cannot read the public key: %w", err)
	}
	if key.UnmarshalText(text) != nil {
		return key, fmt.Errorf("%s is no minisign public key", spec)
	}
	return key, nil
}

func readKeyFile(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.TrimSpace(bytes.TrimPrefix(text, byteOrderMark)), err
}

// sign leaves the time out of the comment, so that signing is reproducible.
func (k *SecretKey) sign(m *Manifest, text []byte) []byte {
	message := minisign.NewReader(bytes.NewReader(text))
	_, _ = io.Copy(io.Discard, message)
	comment := strings.TrimSpace("pnacl bundle " + m.Name + " " + m.Version)
	return message.SignWithComments(k.key, comment, "signature from minisign secret key")
}

// Sign copies the bundle at path to out, which may be the same place, with a new signature.
func Sign(ctx context.Context, path string, out Output) error {
	out.Path = cmp.Or(out.Path, home(path))
	return With(ctx, path, func(b *Bundle) error {
		return out.write(ctx, func(s stage) ([]byte, error) { return b.text, s.copyFrom(ctx, b) })
	})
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
}

// Signature checks the manifest's signature. It returns nil if there is none. One that
// claims a trusted key and does not hold is an error, whether or not a signature is required.
func (b *Bundle) Signature(ctx context.Context, trust Trust) (*Signature, error) {
	text, err := b.Source.Read(ctx, SignatureName, maxSignatureSize)
	switch {
	case errors.Is(err, fs.ErrNotExist) && trust.Required:
		return nil, b.errorf(ManifestName, "it is not signed: %s is missing", SignatureName)
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	}
	text = bytes.TrimPrefix(text, byteOrderMark)
	var claim minisign.Signature
	if claim.UnmarshalText(text) != nil {
		return nil, b.errorf(SignatureName, "it is no minisign signature").Note(damagedNote)
	}
	var ids []string
	for _, key := range trust.Keys {
		ids = append(ids, KeyID(key.ID()))
		if key.ID() != claim.KeyID {
			continue
		}
		if !minisign.Verify(key, b.text, text) {
			return nil, b.errorf(ManifestName, "it does not match its signature by the key %s", KeyID(key.ID())).
				Note("any change breaks a signature, also one of line endings").Note(damagedNote)
		}
		return &Signature{KeyID: KeyID(key.ID()), Trusted: true}, nil
	}
	if trust.Required {
		return nil, b.errorf(ManifestName, "it is signed by the key %s, but you trust %s", KeyID(claim.KeyID), strings.Join(ids, ", "))
	}
	return &Signature{KeyID: KeyID(claim.KeyID)}, nil
}
