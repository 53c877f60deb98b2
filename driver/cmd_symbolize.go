package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/run/symbolize"
	"github.com/rules-pnacl/pnacl/internal/target/lines"
)

func newSymbolizeCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "symbolize DEBUG... < LOG",
		Short: "Add files, lines and inlined functions to the backtraces of a stripped program",
		Long: `Copy standard input to standard output, and add files, lines and inlined functions to the backtraces of a stripped program.

Each DEBUG is a bundle that was made with --split-debug, its folder "debug", one debug file, or a nexe or a module
as it was before it was stripped. A backtrace names its build, so several releases may be given. It needs no LLVM.`,
		Example: `  pnacl symbolize dist < crash.log
  pnacl symbolize app.nexe < crash.log`,
		Args: needArguments("the bundle or the debug file, with the backtrace on standard input"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			log, err := s.ReadInput(cli.StandardStream)
			if err != nil {
				return err
			}
			text := string(log)
			found := &debugFiles{s, symbolize.IDs(text), map[string]lines.Table{}}
			for _, path := range paths {
				err = errors.Join(err, found.search(cmd.Context(), path))
			}
			if _, err := io.WriteString(s.Stdout, symbolize.Text(text, found.tables)); err != nil {
				return err
			}
			for _, id := range found.wanted {
				if found.tables[id] == nil && err == nil {
					err = diag.Errorf(diag.Pos{}, "there is no debug file for the build %s in %s", id, strings.Join(paths, " or ")).
						Note("it must be of the very release and ISA that printed the backtrace")
				}
			}
			return err
		},
	}
}

// debugFiles gathers the tables of lines for some builds.
type debugFiles struct {
	*session
	wanted []string
	tables map[string]lines.Table
}

func (d *debugFiles) search(ctx context.Context, path string) error {
	if info, err := os.Stat(filepath.Join(path, ".build-id")); err == nil && info.IsDir() {
		return d.searchFolder(filepath.Join(path, ".build-id"))
	}
	if !bundle.Is(path) {
		return d.addFile(path)
	}
	return bundle.With(ctx, path, func(b *bundle.Bundle) (failures error) {
		for _, n := range b.MachineCode() {
			if !slices.Contains(d.wanted, n.BuildID[:min(len(n.BuildID), symbolize.IDLength)]) {
				continue
			}
			file := n.File
			if n.Debug != nil {
				file = *n.Debug
			}
			data, err := b.Read(ctx, file)
			if err == nil {
				err = d.add(b.Source.Locate(file.Path), data)
			}
			failures = errors.Join(failures, err)
		}
		return failures
	})
}

// searchFolder takes the layout that gdb knows, in which the first two digits name a folder.
func (d *debugFiles) searchFolder(dir string) (err error) {
	for _, id := range d.wanted {
		entries, _ := os.ReadDir(filepath.Join(dir, id[:2])) // the caller reports a build that is missing
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), id[2:]) {
				err = errors.Join(err, d.addFile(filepath.Join(dir, id[:2], entry.Name())))
			}
		}
	}
	return err
}

func (d *debugFiles) addFile(path string) error {
	data, err := d.ReadInput(path)
	if err != nil {
		return err
	}
	return d.add(path, data)
}

func (d *debugFiles) add(name string, data []byte) error {
	id, table, err := symbolize.Read(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	d.tables[id] = table
	return nil
}
