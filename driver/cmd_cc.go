package driver

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cc"
)

const ccHelp = `

It takes clang's command line. With -c it writes a bitcode object. A link writes
a pexe, optimized at the level of the last -O, or at -O2 if there is none.

Flags beyond clang's:
  --arch=ARCH            make the link write a nexe for ARCH
  --library              link a library, which has no main and which a host calls
  --export-header=FILE   export what FILE declares and the link defines
  --import-header=FILE   leave the rest of FILE's functions to the host
  -Wl,--export=SYMBOL    export one function or variable
  -Wl,--import=SYMBOL    leave one function to the host
  --sysroot=DIR          use the prebuilt sysroot in DIR
  -j N                   run at most N jobs at once
  -msimd128              choose a library's vector code; add -msse2 or -mfpu=neon for a CPU's
  -fsecret=MODE          where a \secret() would show: warn, error or linearize
  -Wportability          warn of code that tests CPU macros or assumes 64 bits
  -Wl,-Map=FILE          write what the link took, and from where
  -Wl,--why-live=SYMBOL  say what keeps SYMBOL in the program
  --time-report          print the time that each phase took
  --print-after=PASSES   print the IR after these passes; also --print-before
  --verify-each          check the IR after every pass
  -v, -###               print the commands and run them; only print the jobs`

func newCCCommand(s *session) *cobra.Command {
	return rawCommand("cc [FLAG...] FILE...", "Compile and link C", ccHelp, func(ctx context.Context, args []string) error {
		return cc.Compile(ctx, s.Session, args, false)
	})
}

func newCXXCommand(s *session) *cobra.Command {
	return rawCommand("c++ [FLAG...] FILE...", "Compile and link C++", ccHelp, func(ctx context.Context, args []string) error {
		return cc.Compile(ctx, s.Session, args, true)
	})
}
