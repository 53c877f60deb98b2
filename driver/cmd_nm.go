package driver

import (
	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/binutils"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

func newNMCommand(s *session) *cobra.Command {
	var o binutils.NMOptions
	cmd := &cobra.Command{
		Use:     "nm [FLAG...] FILE...",
		Short:   "List the symbols of objects, archives, pexes and nexes",
		Version: cli.Version,
		Args:    needArguments("the files to list"),
		RunE: func(_ *cobra.Command, paths []string) error {
			return binutils.NM(s.Session, paths, o)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&o.Demangle, "demangle", "C", false, "print C++ names as in the source")
	flags.BoolVarP(&o.External, "extern-only", "g", false, "list only what other objects can see")
	flags.BoolVarP(&o.Undefined, "undefined-only", "u", false, "list only undefined symbols")
	flags.BoolVarP(&o.Defined, "defined-only", "U", false, "list only defined symbols")
	flags.BoolVarP(&o.FileNames, "print-file-name", "A", false, "start each line with the file's name")
	flags.BoolVarP(&o.Portable, "portability", "P", false, "use the format of POSIX")
	flags.BoolP("bsd", "B", true, "use the format of BSD")
	flags.BoolVarP(&o.Unsorted, "no-sort", "p", false, "keep the file's order")
	flags.BoolVarP(&o.NamesOnly, "just-symbols", "j", false, "print only the names")
	return cmd
}
