package driver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/binutils"
	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

func newAnnotationsCommand(s *session) *cobra.Command {
	var asJSON bool
	var region string
	cmd := &cobra.Command{
		Use:   "annotations [--json | --disassemble NAME] FILE",
		Short: "List the annotations of a nexe, a WebAssembly module, a pexe, an object or an archive",
		Example: `  pnacl annotations lock.nexe
  pnacl annotations --disassemble recheck lock.nexe`,
		Args: cobra.MatchAll(needArguments("the file to read"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			members, _, err := binutils.ReadMembers(s.Session, args[0])
			if err != nil {
				return err
			}
			listed := []listedAnnotation{}
			for _, m := range members {
				list, err := readAnnotations(m.Data)
				if err == nil && cmd.Flags().Changed("disassemble") {
					if err = s.printRegions(cmd.Context(), m.Data, list, region); err == nil {
						return nil
					}
				}
				if err != nil {
					return fmt.Errorf("%s: %w", m.Name, err)
				}
				listed = append(listed, listAnnotations(m.Data, list)...)
			}
			if asJSON {
				return s.printJSON(listed)
			}
			return s.printAnnotations(listed)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the location of each variable")
	cmd.Flags().StringVar(&region, "disassemble", "", "print the code of the annotated function, variable or label `NAME`, or of the annotation at FILE:LINE")
	cmd.MarkFlagsMutuallyExclusive("json", "disassemble")
	return cmd
}

// readAnnotations takes a nexe, WebAssembly or bitcode.
func readAnnotations(data []byte) ([]*annotation.Annotation, error) {
	if nexe.IsELF(data) {
		file, err := nexe.Open(data)
		if err != nil {
			return nil, err
		}
		return dwarf.Read(file)
	}
	if wasm.Is(data) {
		file, err := wasm.Open(data)
		if err != nil {
			return nil, err
		}
		return dwarf.Read(file)
	}
	m, err := bitcode.Read(data)
	if err != nil {
		return nil, err
	}
	return annotation.Read(m)
}

// listedAnnotation is an item of --json. Only translated code has ranges and locations.
type listedAnnotation struct {
	Kind      string             `json:"kind"`
	Name      string             `json:"name"`
	Function  string             `json:"function,omitempty"`
	File      string             `json:"file"`
	Line      int                `json:"line"`
	Predicate string             `json:"predicate"`
	Stripped  bool               `json:"stripped"`
	Ranges    []annotation.Range `json:"ranges"`
	Variables []listedVariable   `json:"variables"`

	entity string
}

type listedVariable struct {
	Name      string           `json:"name"`
	Type      string           `json:"type"`
	Constant  *uint64          `json:"constant,omitempty"`
	Locations []listedLocation `json:"locations"`
}

type listedLocation struct {
	Address  uint64 `json:"address"`
	Location string `json:"location"`
}

func listAnnotations(data []byte, list []*annotation.Annotation) (listed []listedAnnotation) {
	target, _ := nexe.TargetOf(data) // bitcode has neither an ISA nor locations
	if wasm.Is(data) {
		target = isa.Wasm[0]
	}
	for _, a := range list {
		variables := []listedVariable{}
		for _, v := range a.Variables {
			locations := []listedLocation{}
			for _, l := range v.Locations {
				locations = append(locations, listedLocation{l.Address, l.Describe(target)})
			}
			variables = append(variables, listedVariable{v.Name, v.Type.String(), v.Constant, locations})
		}
		ranges := append([]annotation.Range{}, a.Ranges...)
		listed = append(listed, listedAnnotation{a.Kind, a.Name, a.Function, a.File, a.Line, a.Predicate, a.Stripped, ranges, variables, a.Entity()})
	}
	return listed
}

func (s *session) printAnnotations(listed []listedAnnotation) error {
	table := tabwriter.NewWriter(s.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SOURCE\tENTITY\tRANGES\tVARIABLES\tPREDICATE")
	for _, a := range listed {
		ranges, names := "-", []string{}
		if a.Stripped {
			ranges = "stripped"
		} else if len(a.Ranges) > 0 {
			ranges = fmt.Sprintf("%#x-%#x", a.Ranges[0].Low, a.Ranges[0].High)
		}
		if len(a.Ranges) > 1 {
			ranges += fmt.Sprintf(" and %d more", len(a.Ranges)-1)
		}
		for _, v := range a.Variables {
			names = append(names, v.Name)
		}
		fmt.Fprintf(table, "%s:%d\t%s\t%s\t%s\t%s\n", printable(a.File), a.Line, printable(a.entity), ranges,
			printable(cmp.Or(strings.Join(names, ","), "-")), printable(a.Predicate))
	}
	return table.Flush()
}

// printable keeps a file's text on one line, and from sending codes to a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

var listedAddress = lazy.MustCompile(`^ *([0-9a-f]+): `)

// printRegions prints the code of each annotation that name stands for.
func (s *session) printRegions(ctx context.Context, data []byte, list []*annotation.Annotation, name string) error {
	if wasm.Is(data) {
		return errors.New("only a nexe can be disassembled here; llvm-objdump -d lists a WebAssembly module")
	} else if !nexe.IsELF(data) {
		return errors.New("only a nexe has code to disassemble; run pnacl translate first")
	}
	var names []string
	list = slices.DeleteFunc(list, func(a *annotation.Annotation) bool {
		names = append(names, a.Name)
		return a.Name != name && a.Pos().String() != name
	})
	if missing := diag.Errorf(diag.Pos{}, "nothing named %s is annotated", name); len(list) == 0 {
		if near := diag.Nearest(name, names); near != "" {
			missing.Note("did you mean %s?", near)
		}
		return missing
	}
	text, err := binutils.Disassemble(ctx, s.Session, data, "")
	if err != nil {
		return err
	}
	var out bytes.Buffer
	for _, a := range list {
		fmt.Fprintln(&out, printable(fmt.Sprintf("%v: %s: %s", a.Pos(), a.Entity(), a.Predicate)))
		for _, r := range a.Ranges {
			if r.Low < abi.MemorySize {
				fmt.Fprintf(&out, "\n  data at %#x-%#x\n", r.Low, r.High)
				continue
			}
			out.WriteByte('\n')
			for line := range bytes.Lines(text) {
				if match := listedAddress.FindSubmatch(line); match != nil {
					if address, _ := strconv.ParseUint(string(match[1]), 16, 64); address >= r.Low && address < r.High {
						out.Write(line)
					}
				}
			}
		}
		if a.Stripped {
			out.WriteString("\n  stripped: none of its code is in the program\n")
		}
	}
	_, err = out.WriteTo(s.Stdout)
	return err
}
