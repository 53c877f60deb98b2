package driver

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func newInspectCommand(s *session) *cobra.Command {
	var top int
	var asJSON bool
	var path subject
	cmd := &cobra.Command{
		Use:   "inspect [--top N] [--json] PATH|URL",
		Short: "Show the sizes and the largest functions of a bundle, a pexe or a nexe",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path.name = args[0]
			inspection, err := s.inspect(cmd.Context(), path, top)
			if err != nil {
				return err
			}
			if asJSON {
				return s.printJSON(inspection)
			}
			return printInspection(s.Stdout, inspection)
		},
	}
	cmd.Flags().IntVar(&top, "top", 5, "list the `N` largest functions of each file")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	path.addFlags(cmd)
	return cmd
}

func (s *session) inspect(ctx context.Context, path subject, top int) (inspection *bundle.Inspection, err error) {
	if path.isBundle() {
		err = path.withBundle(ctx, func(b *bundle.Bundle) (err error) {
			inspection, err = b.Inspect(ctx, top)
			return err
		})
		return inspection, err
	}
	data, err := s.readSubject(ctx, path)
	if err != nil {
		return nil, err
	}
	sizes, err := bundle.Measure(path.String(), data, top)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &bundle.Inspection{Format: bundle.Format, Files: []bundle.Sizes{sizes}}, nil
}

func printInspection(w io.Writer, in *bundle.Inspection) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if in.Toolchain != nil {
		fmt.Fprintf(table, "%s, made by %v, with %d bytes of data\n\n", strings.TrimSpace(in.Name+" "+in.Version), in.Toolchain, in.DataBytes)
	}
	fmt.Fprintln(table, "FILE\tTARGET\tBYTES\tDEBUG\tFUNCTIONS\tCODE")
	for _, f := range in.Files {
		debug := strconv.FormatUint(f.Debug, 10)
		if f.Unit != "bytes" {
			debug = "-"
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%d\t%d %s\n", f.Path, f.Target, f.Bytes, debug, f.Functions, f.Code, f.Unit)
	}
	for _, f := range in.Files {
		if len(f.Largest) > 0 {
			fmt.Fprintf(table, "\nLargest functions of %s, in %s:\n", f.Path, f.Unit)
		}
		for _, function := range f.Largest {
			name := strconv.QuoteToGraphic(function.Name) // a name may hold a terminal's control codes
			fmt.Fprintf(table, "%9d  %s\n", function.Size, name[1:len(name)-1])
		}
	}
	return table.Flush()
}
