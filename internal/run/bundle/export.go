package bundle

import (
	"context"
	"slices"
)

// CheckForExport refuses what a client would refuse to run, since those who use an export have no pnacl to do that.
// A key that will sign the export counts as trusted, so that it does not sign what was changed after its last signature.
func (b *Bundle) CheckForExport(ctx context.Context, trust Trust, signers []*SecretKey) error {
	if !trust.Required {
		trust.Keys = slices.Clone(trust.Keys)
		for _, k := range signers {
			trust.Keys = append(trust.Keys, k.key.Public().(PublicKey))
		}
	}
	if _, err := b.Signature(ctx, trust); err != nil {
		return err
	}
	if err := b.CheckSums(ctx); err != nil {
		return err
	}
	for _, e := range b.entries() {
		for _, n := range e.Nexes {
			code, err := b.Read(ctx, n.File)
			if err == nil {
				err = b.about(n.File, n.CheckContent(code, e))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
