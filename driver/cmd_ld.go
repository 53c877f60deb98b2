package driver

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cc"
)

// libtool builds only static libraries when this help lists no ELF target.
const ldHelp = `

It takes the command line of GNU ld, and adds libc unless given -nostdlib.
Options for ELF files and dynamic loading are accepted and do nothing.

  -o FILE, -l NAME, -L DIR   the output; libNAME.a; where to look for it
  --whole-archive            take every member, until --no-whole-archive
  -u SYMBOL                  take and keep SYMBOL, used or not
  --wrap=SYMBOL              send calls of SYMBOL to __wrap_SYMBOL
  --defsym=NAME=SYMBOL       give SYMBOL another name
  --gc-sections              allow undefined symbols in code that is never reached
  --stack-roots              keep pointers on the stack, for a collector that scans it
  --fatal-warnings           fail if the link warns of anything
  -z muldefs                 keep the first of two definitions
  -r                         write one merged object, not a pexe
  -shared                    write a library that later links copy into programs
  --launcher                 make the pexe start by its path
  -z stack-size=BYTES        give the main thread more stack than 8 MiB
  --dependency-file=FILE     list the inputs for make
  --library                  write a library, which has no main
  --export=SYMBOL            export a function or variable of the library
  --import=SYMBOL            leave a function to the library's host
  --export-header=FILE       export what FILE declares and the link defines
  --import-header=FILE       leave the rest of FILE's functions to the host
  -S, -s                     drop debug information; drop names too
  --lto-O0 ... --lto-O3      how much to optimize (default 2)
  -Map=FILE, -M              write what the link took, and from where
  --why-live=SYMBOL          say what keeps SYMBOL in the program
  --arch=ARCH                write a nexe for ARCH`

func newLDCommand(s *session) *cobra.Command {
	return rawCommand("ld [OPTION...] FILE...", "Link objects and archives", ldHelp, func(ctx context.Context, args []string) error {
		return cc.Link(ctx, s.Session, args)
	})
}
