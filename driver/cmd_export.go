package driver

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/run/oci"
)

type exportOptions struct {
	signing             signingOptions
	output, perISA, oci string
	trust               []string
	zip                 bool
}

func newExportCommand(s *session) *cobra.Command {
	var o exportOptions
	cmd := &cobra.Command{
		Use:   "export [--trust KEY] [--per-isa DIR] [--oci DIR] [-o OUT] BUNDLE",
		Short: "Turn a bundle into an archive for each ISA, or a container image",
		Long: `Turn a bundle into an archive for each ISA, or a container image. It needs no LLVM.

In both, each program runs as bin/NAME, with its data and without pnacl. So the signature is
checked and the machine code is validated now.`,
		Example: `  pnacl export --per-isa downloads --sign release.key dist
  pnacl export --oci image dist`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return s.export(cmd.Context(), &o, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.perISA, "per-isa", "", "write NAME-ISA.tar.gz into `DIR`, for each ISA")
	flags.BoolVar(&o.zip, "zip", false, "make those .zip files")
	flags.StringVar(&o.oci, "oci", "", "make `DIR` an OCI image layout, for all ISAs")
	flags.StringVarP(&o.output, "output", "o", "", "copy the whole bundle to the folder or archive `OUT`")
	addTrustFlag(cmd, &o.trust)
	o.signing.addFlags(cmd, "sign")
	return cmd
}

func (s *session) export(ctx context.Context, o *exportOptions, path string) error {
	switch {
	case !bundle.Is(path):
		return fmt.Errorf("%s is no bundle: name a folder or an archive from pnacl bundle", path)
	case o.output == "" && o.perISA == "" && o.oci == "":
		return errors.New("say what to write: --per-isa DIR, --oci DIR or -o OUT")
	case o.output == "" && o.perISA == "" && len(o.signing.keys) > 0:
		return errors.New("--sign does not sign an image; use your registry's tools for that")
	}
	trust, err := readTrust(o.trust)
	if err != nil {
		return err
	}
	out, err := s.signedOutput(ctx, &o.signing, o.output)
	if err != nil {
		return err
	}
	return bundle.With(ctx, path, func(b *bundle.Bundle) error {
		err := b.CheckForExport(ctx, trust, out.Keys)
		if err == nil && o.oci != "" {
			err = oci.Write(ctx, b, path, o.oci)
		}
		if err == nil && o.output != "" {
			err = b.Sign(ctx, path, out, false)
		}
		if out.Path = o.perISA; err == nil && o.perISA != "" {
			err = b.SplitByISA(ctx, path, map[bool]string{false: ".tar.gz", true: ".zip"}[o.zip], out)
		}
		return err
	})
}
