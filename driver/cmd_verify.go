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
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

type verifyOptions struct {
	subject             subject
	keys                []string
	debugDir            string
	retranslate, asJSON bool
	built               *bundle.Manifest // what a Bazel workspace now makes, if one asks
}

func newVerifyCommand(s *session) *cobra.Command {
	var o verifyOptions
	cmd := &cobra.Command{
		Use:   "verify [--trust KEY] [--retranslate] [--json] PATH|URL",
		Short: "Check a pexe against the ABI, or a bundle against its manifest",
		Example: `  pnacl verify app.pexe
  pnacl verify --trust release.pub --retranslate app.tar.gz
  pnacl verify --trust release.pub https://example.com/app/`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.subject.name = args[0]
			return s.verify(cmd.Context(), &o)
		},
	}
	o.addFlags(cmd)
	s.addBuildFlags(cmd)
	return cmd
}

func (o *verifyOptions) addFlags(cmd *cobra.Command) {
	addTrustFlag(cmd, &o.keys)
	cmd.Flags().BoolVar(&o.retranslate, "retranslate", false, "prove that each nexe is exactly what its pexe translates to")
	cmd.Flags().StringVar(&o.debugDir, "debug-dir", "", "for --retranslate, the `DIR` that bundle's --debug-output wrote")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print every check as JSON")
	o.subject.addFlags(cmd)
}

func (s *session) verify(ctx context.Context, o *verifyOptions) (err error) {
	verdict, abiVersion := bundle.NewVerdict(), 0
	switch {
	case o.subject.isBundle():
		err = s.verifyBundle(ctx, o, verdict)
	case o.retranslate || len(o.keys) > 0:
		err = fmt.Errorf("%s is no bundle, which --trust and --retranslate need", o.subject)
	default:
		var invalid error
		abiVersion, invalid = s.verifyPexe(ctx, o.subject)
		verdict.Record("abi", o.subject.String(), invalid)
	}
	switch err = errors.Join(err, context.Cause(ctx)); {
	case err != nil:
		return err
	case o.asJSON && !verdict.OK:
		return errors.Join(s.printJSON(verdict), cli.ExitStatus(1))
	case o.asJSON:
		return s.printJSON(verdict)
	case !verdict.OK:
		return verdict.Err()
	}
	_, err = fmt.Fprintf(s.Stdout, "%s: ok: %s\n", o.subject, summarize(verdict, abiVersion))
	return err
}

func (s *session) verifyPexe(ctx context.Context, path subject) (abiVersion int, err error) {
	pexe, err := s.readSubject(ctx, path)
	if err != nil {
		return 0, err
	}
	if wasm.Is(pexe) {
		return 0, fmt.Errorf("%s is WebAssembly, which has no ABI to check\n  'pnacl validate' checks that an engine would take it", path)
	} else if nexe.IsELF(pexe) {
		return 0, fmt.Errorf("%s is native code, which has no ABI to check\n  'pnacl validate' checks that it stays in its sandbox", path)
	}
	module, err := abi.ReadPexe(pexe)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return abi.VersionOf(module), nil
}

// verifyBundle returns an error only if it cannot tell whether the bundle is sound.
func (s *session) verifyBundle(ctx context.Context, o *verifyOptions, verdict *bundle.Verdict) error {
	trust, err := readTrust(o.keys)
	if err != nil {
		return err
	}
	var again *bundle.Builder
	if o.retranslate {
		if again, err = s.newBuilder(ctx); err != nil {
			return err
		}
		again.DebugDir = o.debugDir
		s.NoShardCache = true // a cached nexe would prove nothing
		defer s.showProgress(again)()
	}
	err = o.subject.withBundle(ctx, func(b *bundle.Bundle) error {
		verdict.Record("manifest", bundle.ManifestName, nil)
		b.Verify(ctx, verdict, trust, again)
		if o.built != nil && !sameRelease(b.Manifest, o.built) {
			s.Logf("pnacl: warning: %s is not the release that the workspace now builds", o.subject)
		}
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
