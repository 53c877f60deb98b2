package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/sdk"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/toolchain"
)

func newDoctorCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what is missing on this machine, and how to get it",
		Long: `Say what is missing on this machine, and how to get it. The exit status is 1 if
something that a build needs is missing; what only some commands need is a note.
It also reads the whole cache, and discards what is damaged.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d := &doctor{}
			tc, err := s.Toolchain()
			if err != nil {
				d.check("LLVM", required, "", err)
			} else {
				d.checkToolchain(cmd.Context(), tc)
			}
			d.checkEmulators()
			if err := s.WriteOutput(cli.StandardStream, d.report, cli.DataFile); err != nil || !d.failed {
				return err
			}
			return cli.ExitStatus(1)
		},
	}
}

// How a failed check is labelled.
const (
	required = "MISSING"
	optional = "note"
)

type doctor struct {
	report []byte
	failed bool
}

// check adds a line that says found, or what err says.
func (d *doctor) check(name, need, found string, err error) {
	status := "ok"
	if err != nil {
		status, found = need, strings.ReplaceAll(err.Error(), "\n", "\n"+strings.Repeat(" ", 23))
		d.failed = d.failed || need == required
	}
	d.report = fmt.Appendf(d.report, "%-8s %-15s %s\n", status, name, found)
}

func (d *doctor) checkToolchain(ctx context.Context, tc *toolchain.Toolchain) {
	var broken error
	for _, tool := range []string{"clang", "opt", "llc", "llvm-mc", "ld.lld"} {
		broken = errors.Join(broken, llvm.At(tc.LLVM).Run(ctx, llvm.Command{Tool: tool, Args: []string{"--version"}}))
	}
	d.check("LLVM", required, tc.LLVM.Version+" in "+tc.LLVM.Dir, broken)
	for _, tool := range []string{"llvm-dis", "llvm-objdump", "llvm-objcopy", "llvm-symbolizer"} {
		path, err := exec.LookPath(llvm.At(tc.LLVM).Path(tool))
		if err != nil {
			err = fmt.Errorf("'pnacl dis', 'strip' or 'leaks' uses it; on Debian: apt-get install llvm-%d", llvm.Major)
		}
		d.check(tool, optional, path, err)
	}
	if store := cache.Of(tc); store != nil {
		d.checkEntries(store)
	}
	if !tc.HasSysroot() {
		d.check("sysroot", optional, "", errors.New("not built yet; the first compilation does that, and so does 'pnacl setup'"))
	} else {
		dir, err := tc.Sysroot(ctx)
		d.check("sysroot", required, dir, err)
	}
	if os.Getenv("PNACL_SYSROOT") == "" {
		dir, err := writableCache()
		need := required
		if sdk.Dir("sysroot") != "" { // then the cache only saves time
			need = optional
		}
		d.check("cache", need, dir, err)
	}
}

func (d *doctor) checkEntries(store *cache.Cache) {
	damaged, err := store.Check()
	for _, name := range damaged {
		d.check("cache", optional, "", fmt.Errorf("%s was damaged; its next use builds or fetches it again", name))
	}
	if err != nil {
		d.check("cache", required, "", err)
	}
}

func writableCache() (string, error) {
	store, err := cache.Open()
	if err != nil {
		return "", err
	}
	probe := ""
	if err = os.MkdirAll(store.Root(), cli.ExecutableFile); err == nil {
		probe, err = os.MkdirTemp(store.Root(), "probe-")
	}
	if err != nil {
		return "", fmt.Errorf("cannot write to %s: %w; set PNACL_CACHE to another folder", store.Root(), cli.WithoutPath(err))
	}
	return store.Root(), os.Remove(probe)
}

func (d *doctor) checkEmulators() {
	for _, target := range isa.All {
		if target.RunsHere() {
			d.check(target.Name, optional, "runs natively", nil)
			continue
		}
		path, err := sdk.Qemu(target.Qemu)
		if err != nil {
			err = fmt.Errorf("translates, but %s is not there to run it; on Debian: apt-get install qemu-user", target.Qemu)
		}
		d.check(target.Name, optional, "can run under "+path, err)
	}
}
