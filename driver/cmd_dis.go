package driver

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/binutils"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

func newDisCommand(s *session) *cobra.Command {
	var output, function string
	cmd := &cobra.Command{
		Use:   "dis [-o OUT] [--function NAME] FILE",
		Short: "Print bitcode as LLVM IR, or a nexe as assembly",
		Args:  cobra.MatchAll(needArguments("the file to print"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := args[0]
			if err := cli.RefuseOverwrite(output, path); err != nil {
				return err
			}
			members, inArchive, err := binutils.ReadMembers(s.Session, path)
			if err != nil {
				return err
			}
			var all []byte
			for _, m := range members {
				text, err := binutils.Disassemble(cmd.Context(), s.Session, m.Data, function)
				if err != nil {
					return fmt.Errorf("%s: %w", m.Name, err)
				}
				if inArchive && len(text) > 0 {
					all = fmt.Appendf(all, "; %s(%s)\n", path, m.Name)
				}
				all = append(all, text...)
			}
			if function != "" && len(all) == 0 {
				return fmt.Errorf("%s defines no function %s; 'pnacl nm' lists those that it has", path, function)
			}
			return s.WriteOutput(output, all, cli.DataFile)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", cli.StandardStream, "write to `OUT`")
	cmd.Flags().StringVar(&function, "function", "", "print only the function `NAME`")
	return cmd
}
