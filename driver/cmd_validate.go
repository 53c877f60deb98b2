package driver

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/binutils"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

func newValidateCommand(s *session) *cobra.Command {
	var path subject
	cmd := &cobra.Command{
		Use:   "validate FILE|URL...",
		Short: "Check that the machine code of a nexe, a module or a bundle stays in its sandbox",
		Long: `Check that the machine code of a nexe, a module or a bundle stays in its sandbox. It takes any ISA, and needs no LLVM.

'pnacl run' and the hosts do the same before they load code. The runtime inside a nexe is not
checked, and 'pnacl run' does not use it: so do not start a stranger's nexe directly.`,
		Example: `  pnacl validate app.nexe zlib.module
  pnacl validate dist`,
		Args: needArguments("the nexe, module or bundle to validate"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			for _, path.name = range args {
				err = errors.Join(err, s.validate(cmd.Context(), path))
			}
			return err
		},
	}
	path.addFlags(cmd)
	return cmd
}

func (s *session) validate(ctx context.Context, path subject) error {
	if !path.isBundle() {
		data, err := s.readSubject(ctx, path)
		if err != nil {
			return err
		}
		return s.validateFile(ctx, path.String(), data)
	}
	return path.withBundle(ctx, func(b *bundle.Bundle) (failures error) {
		if len(b.MachineCode()) == 0 {
			return fmt.Errorf("%s holds no machine code; 'pnacl verify' checks its pexes", path)
		}
		for _, n := range b.MachineCode() {
			data, err := b.Read(ctx, n.File)
			if err == nil {
				err = s.validateFile(ctx, b.Source.Locate(n.Path), data)
			}
			failures = errors.Join(failures, err)
		}
		return failures
	})
}

func (s *session) validateFile(ctx context.Context, name string, data []byte) error {
	at := diag.Pos{File: name}
	if wasm.Is(data) {
		_, target, err := bundle.ValidWasm(ctx, data)
		if err != nil {
			return diag.Errorf(at, "%v", err)
		}
		_, err = fmt.Fprintf(s.Stdout, "%s: ok: valid WebAssembly for %s, which its engine confines\n", name, target.Label())
		return err
	} else if !nexe.IsELF(data) {
		return diag.Errorf(at, "it is no nexe, module or bundle").Note("'pnacl verify' checks a pexe")
	}
	file, err := nexe.Open(data)
	if err != nil {
		return diag.Errorf(at, "%v", err)
	}
	image, err := file.ValidImage()
	if broken, ok := errors.AsType[*validate.Error](err); ok && broken.Rule != validate.Layout {
		return diag.Errorf(at, "its code breaks the rule %q: %s", broken.Rule, broken.Cause).
			Note("in function %s, at offset %#x", printable(broken.Function), broken.Offset).
			Note("%s", binutils.Instruction(file.Target, broken.Bytes))
	} else if errors.Is(err, nexe.ErrNoImage) {
		return diag.Errorf(at, "%v", err).Note("translate its pexe again")
	} else if err != nil {
		return diag.Errorf(at, "%v", err)
	}
	header, _ := validate.ReadHeader(image) // it is valid
	summary := fmt.Sprintf("%d functions and %d bytes of code for %s", header.FunctionCount, header.Size-header.Text, file.Target.Name)
	if file.Target.Simulated {
		summary = "its tables are sound; " + file.Target.Name + " has no validator, and the simulator confines its code"
	}
	_, err = fmt.Fprintf(s.Stdout, "%s: ok: %s\n", name, summary)
	return err
}
