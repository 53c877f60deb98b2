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
	"slices"
	"strings"

	"aead.dev/minisign"
)

// SecretKey is a minisign key that signs manifests.
type SecretKey struct {
	key  minisign.PrivateKey
	next *SecretKey
}

// RetireFor makes k's signatures name next as the key that takes its place.
func (k *SecretKey) RetireFor(next *SecretKey) error {
	if k.key.ID() == next.key.ID() {
		return errors.New("a key cannot take its own place; make a new one with minisign -G")
	}
	k.next = next
	return nil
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
	var secret SecretKey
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
	if k.next != nil {
		comment = nextKeyComment + k.next.key.Public().(PublicKey).String() + " for " + comment
	}
	return message.SignWithComments(k.key, comment, "signature from minisign secret key")
}

// Sign copies b, which is at path, to out, which may be the same place, with the signatures of out's keys.
// Unless replace is set, it keeps the others that either place has for this manifest.
func (b *Bundle) Sign(ctx context.Context, path string, out Output, replace bool) error {
	out.source = home(path)
	out.Path = cmp.Or(out.Path, out.source)
	if !replace && out.Path != out.source {
		// What is no bundle has no signature to lose.
		_ = With(ctx, out.Path, func(old *Bundle) error {
			if bytes.Equal(old.text, b.text) {
				out.keepSignatures(ctx, old)
			}
			return nil
		})
	}
	if !replace {
		out.keepSignatures(ctx, b)
	}
	return out.write(ctx, func(s stage) ([]byte, error) { return b.text, s.copyFrom(ctx, b) })
}

// SignAs is Sign for a copy with another version, and so without the old signatures. Clients take
// an old release back only under a version that is higher than the one they have run.
func SignAs(ctx context.Context, path, version string, out Output) error {
	if err := checkLine(version); err != nil {
		return err
	}
	out.source = home(path)
	out.Path = cmp.Or(out.Path, out.source)
	return With(ctx, path, func(b *Bundle) error {
		if b.Version == version {
			return fmt.Errorf("%s already has the version %s; leave out --version", path, version)
		}
		for _, name := range signatureNames {
			if old, err := b.readSignature(ctx, name, Trust{}); err == nil && !out.signsWith(old.KeyID) {
				out.Logf("pnacl: warning: dropped the signature by the key %s, which was for the old version", old.KeyID)
			}
		}
		b.Version = version
		return out.write(ctx, func(s stage) ([]byte, error) {
			if err := s.copyFrom(ctx, b); err != nil {
				return nil, err
			}
			if err := s.reviseSPDX(ctx, b); err != nil {
				return nil, err
			}
			return b.marshal()
		})
	})
}

// keepSignatures adds those of b that may still hold. Without their public keys, only SHA256SUMS
// can tell that the manifest has changed since they were made.
func (o *Output) keepSignatures(ctx context.Context, b *Bundle) {
	sums, err := b.Source.Read(ctx, SumsName, MaxManifestSize)
	edited := err == nil && !bytes.Contains(sums, []byte(Describe(ManifestName, b.text).SHA256))
	for _, name := range signatureNames {
		signature, err := b.readSignature(ctx, name, Trust{})
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			o.Logf("pnacl: warning: dropped %s, which is no readable signature", b.Source.Locate(name))
		case !edited || o.signsWith(signature.KeyID):
			o.kept = append(o.kept, signature)
		default:
			o.Logf("pnacl: warning: dropped the signature by the key %s, since the manifest has been edited", signature.KeyID)
		}
	}
}

// lostSignatures names the keys that signed b, and will not sign a changed manifest.
func (o Output) lostSignatures(ctx context.Context, b *Bundle) string {
	var lost []string
	for _, name := range signatureNames {
		if signature, _ := b.readSignature(ctx, name, Trust{}); signature != nil && !o.signsWith(signature.KeyID) {
			lost = append(lost, signature.KeyID)
		}
	}
	return strings.Join(lost, " or the key ")
}

func (o Output) signsWith(keyID string) bool {
	return slices.ContainsFunc(o.Keys, func(k *SecretKey) bool { return KeyID(k.key.ID()) == keyID })
}

// signatures returns one for each key. The new ones go first, where plain minisign looks.
func (o Output) signatures(m *Manifest, text []byte) ([]*Signature, error) {
	var all []*Signature
	for _, k := range o.Keys {
		all = append(all, &Signature{KeyID: KeyID(k.key.ID()), text: k.sign(m, text)})
	}
	var distinct []*Signature
	for _, signature := range append(all, o.kept...) {
		if !slices.ContainsFunc(distinct, func(s *Signature) bool { return s.KeyID == signature.KeyID }) {
			distinct = append(distinct, signature)
		}
	}
	if len(distinct) > maxSignatures {
		return nil, fmt.Errorf("%d signatures are more than the limit of %d; pnacl sign --replace drops the earlier ones", len(distinct), maxSignatures)
	}
	return distinct, nil
}
