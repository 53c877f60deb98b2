package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

func newVerifyCommand(s *session) *cobra.Command {
	var keys []string
	var retranslate, asJSON bool
	cmd := &cobra.Command{
		Use:   "verify [--trust KEY] [--retranslate] [--json] PATH",
		Short: "Check a pexe against the ABI, or a bundle against its manifest",
		Example: `  pnacl verify app.pexe
  pnacl verify --trust release.pub --retranslate app.tar.gz`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx, path, verdict := cmd.Context(), args[0], bundle.NewVerdict()
			abiVersion := 0
			switch {
			case bundle.Is(path):
				err = s.verifyBundle(ctx, path, keys, retranslate, verdict)
			case retranslate || len(keys) > 0:
				err = fmt.Errorf("%s is no bundle, which --trust and --retranslate need", path)
			default:
				var invalid error
				abiVersion, invalid = s.verifyPexe(path)
				verdict.Record("abi", path, invalid)
			}
			switch err = errors.Join(err, context.Cause(ctx)); {
			case err != nil:
				return err
			case asJSON && !verdict.OK:
				return errors.Join(s.printJSON(verdict), cli.ExitStatus(1))
			case asJSON:
				return s.printJSON(verdict)
			case !verdict.OK:
				return verdict.Err()
			}
			_, err = fmt.Fprintf(s.Stdout, "%s: ok: %s\n", path, summarize(verdict, abiVersion))
			return err
		},
	}
	addTrustFlag(cmd, &keys)
	cmd.Flags().BoolVar(&retranslate, "retranslate", false, "prove that each nexe is exactly what its pexe translates to")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every check as JSON")
	s.addBuildFlags(cmd)
	return cmd
}

func (s *session) verifyPexe(path string) (abiVersion int, err error) {
	pexe, err := s.ReadInput(path)
	if err != nil {
		return 0, err
	}
	if nexe.IsELF(pexe) {
		return 0, fmt.Errorf("%s is native code, which has no ABI to check\n  'pnacl validate' checks that it stays in its sandbox", path)
	}
	module, err := abi.ReadPexe(pexe)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return abi.VersionOf(module), nil
}

// verifyBundle returns an error only if it cannot tell whether the bundle is sound.
func (s *session) verifyBundle(ctx context.Context, path string, keys []string, retranslate bool, verdict *bundle.Verdict) error {
	trust, err := readTrust(keys)
	if err != nil {
		return err
	}
	var again *bundle.Builder
	if retranslate {
		if again, err = s.newBuilder(ctx); err != nil {
			return err
		}
		s.NoShardCache = true // a cached nexe would prove nothing
		defer s.showProgress(again)()
	}
	err = bundle.With(ctx, path, func(b *bundle.Bundle) error {
		verdict.Record("manifest", bundle.ManifestName, nil)
		b.Verify(ctx, verdict, trust, again)
		for _, file := range b.FilesWithSecretKeys(ctx) {
			s.Logf("pnacl: warning: %s holds a secret key, which anyone who gets the bundle can read", b.Source.Locate(file))
		}
		return nil
	})
	if err != nil {
		verdict.Record("manifest", bundle.ManifestName, err)
	}
	return nil
}

func summarize(v *bundle.Verdict, abiVersion int) string {
	if v.Name == "" {
		return fmt.Sprintf("a pexe of ABI %d", abiVersion)
	}
	counts := map[string]int{}
	for _, c := range v.Checks {
		counts[c.Kind]++
	}
	summary := fmt.Sprintf("%d files match the manifest, ", counts["hash"])
	if counts["retranslate"] > 0 && counts["module"] > 0 {
		summary += "all machine code is what its pexe translates to, "
	} else if counts["retranslate"] > 0 {
		summary += "each nexe is what its pexe translates to, "
	}
	switch {
	case v.Signature == nil:
		return summary + "not signed"
	case v.Signature.Trusted:
		return summary + "signed by the trusted key " + v.Signature.KeyID
	}
	var ids []string
	for _, signature := range v.Signatures {
		ids = append(ids, signature.KeyID)
	}
	return summary + "signature NOT checked (give the key " + strings.Join(ids, " or ") + " with --trust)"
}

func (s *session) printJSON(value any) error {
	encoder := json.NewEncoder(s.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
