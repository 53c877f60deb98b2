package driver

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/binutils"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

const arHelp = `

It takes the command line of GNU ar. Archives hold no dates or owners, and have
a symbol index unless given S.

Operations:
  r  add or replace    q  append     d  delete    m  move
  t  list              x  extract    p  print     s  index
  -M  run an MRI script from standard input

Modifiers:
  c  create quietly    v  say what is done    T  make a thin archive
  a MEMBER, b MEMBER   put files after or before MEMBER
  N COUNT              take the COUNTth member of that name
  L                    with q: append an archive's members, not the archive
  D, U, u, o, l, P     accepted`

func newARCommand(s *session) *cobra.Command {
	return rawCommand("ar OPERATION[MODIFIER...] ARCHIVE [FILE...]", "Make and read static libraries", arHelp, func(_ context.Context, args []string) error {
		return binutils.AR(s.Session, args)
	})
}

func newRanlibCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ranlib ARCHIVE...",
		Short:   "Write the symbol index of static libraries",
		Version: cli.Version,
		Args:    needArguments("the archives to index"),
		RunE: func(_ *cobra.Command, paths []string) error {
			return binutils.Ranlib(s.Session, paths)
		},
	}
	cmd.Flags().BoolP("deterministic", "D", true, "write no dates or owners (always so)")
	cmd.Flags().BoolP("touch", "t", false, "update the index (always so)")
	return cmd
}
