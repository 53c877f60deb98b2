package leaks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/shadow"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Tracking says how to follow the marked secrets of a pexe through one run.
type Tracking struct {
	Name     string
	Pexe     []byte
	Grants   launch.Grants
	Function string // only its calls are checked, if it is not empty
	Wiped    bool   // whether secrets must be gone from memory after those calls, or else at the end
	// Prepare translates the pexe at a path.
	Prepare func(ctx context.Context, path string) (*launch.Program, error)
}

// Tracked is what one run has shown.
type Tracked struct {
	Reports []*diag.Error
	Status  int
	// OnlyWiping says that leaks were not looked for, since a translation removes those of this pexe.
	OnlyWiping bool
}

// Track runs an instrumented copy of the pexe.
func Track(ctx context.Context, t Tracking, input Input) (result Tracked, err error) {
	m, err := abi.ReadPexe(t.Pexe)
	if err != nil {
		return result, fmt.Errorf("%s: %w", t.Name, err)
	}
	if result.OnlyWiping = abi.SecretMode(m) == "linearize"; result.OnlyWiping && !t.Wiped {
		return result, diag.Errorf(diag.Pos{}, "%s was linked with -fsecret=linearize, so its leaks are removed only in its machine code", t.Name).
			Note("give two secrets, with --stdin or --arg for each, to compare the traces of that")
	}
	options := shadow.Options{Wiped: t.Wiped}
	if options.Chosen, err = functionsNamed(m, t.Function); err != nil {
		return result, err
	}
	program, err := shadow.Instrument(m, options)
	if err != nil {
		return result, err
	}
	found, status, err := t.run(ctx, program, input)
	if result.Status = status; err != nil {
		return result, err
	}
	if !result.OnlyWiping {
		result.Reports = leak.Reports(found.Leaks)
	}
	if len(found.Remnants) > 0 {
		result.Reports = append(result.Reports, t.describeRemnants(found.Remnants))
	}
	switch {
	case len(result.Reports) > 0:
	case !found.HasMarked:
		err = fmt.Errorf("nothing was checked: the run reached no mark of a secret, and ended with status %d", status)
	case !found.HasCalled:
		err = fmt.Errorf("nothing was checked: %s was never called, and the program ended with status %d", t.Function, status)
	}
	return result, err
}

func functionsNamed(m *ir.Module, name string) (found []*ir.Global, err error) {
	if name == "" {
		return nil, nil
	}
	var names []string
	for _, f := range m.Functions() {
		if names = append(names, demangle.Filter(f.Name, demangle.NoParams)); name == f.Name || name == names[len(names)-1] {
			found = append(found, f)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	missing := diag.Errorf(diag.Pos{}, "--function %s: the pexe has no such function", name)
	if near := diag.Nearest(name, names); near != "" {
		return nil, missing.Note("did you mean %s?", near)
	}
	return nil, missing.Note("if it was inlined, mark it __attribute__((noinline))")
}

func (t Tracking) run(ctx context.Context, instrumented *shadow.Program, input Input) (found shadow.Findings, status int, err error) {
	scratch, err := os.MkdirTemp("", "pnacl-leaks-")
	if err != nil {
		return found, 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	pexe, err := bitcode.Write(instrumented.Module)
	if err != nil {
		return found, 0, err
	}
	path := filepath.Join(scratch, filepath.Base(t.Name))
	if err := os.WriteFile(path, pexe, 0o600); err != nil {
		return found, 0, err
	}
	program, err := t.Prepare(ctx, path)
	if err != nil {
		return found, 0, err
	}
	stdout, err := os.CreateTemp(scratch, "")
	if err != nil {
		return found, 0, err
	}
	defer func() { err = errors.Join(err, stdout.Close()) }()
	status, lastWords, err := withStreams(scratch, input, stdout, func(streams [3]*os.File) (int, error) {
		return program.Run(ctx, launch.Invocation{Args: input.Args, Grants: t.Grants, Streams: streams})
	})
	if err != nil {
		return found, status, err
	}
	const all = 1 << 62
	if found, err = instrumented.Read(io.NewSectionReader(stdout, 0, all)); err == nil && !found.HasExited && len(found.Leaks) == 0 {
		err = fmt.Errorf("the run did not finish: it ended with status %d\n%s", status, lastWords)
	}
	return found, status, err
}

func (t Tracking) describeRemnants(remnants []shadow.Remnant) *diag.Error {
	e := diag.Errorf(diag.Pos{}, "a secret is still in memory when the program ends")
	if t.Function != "" {
		e.Msg = "a secret is still in memory when " + t.Function + " returns"
	}
	var places []shadow.Place
	sizes, starts := map[shadow.Place]uint32{}, map[shadow.Place][]string{}
	for _, r := range remnants {
		if sizes[r.Place] == 0 {
			places = append(places, r.Place)
		}
		sizes[r.Place], starts[r.Place] = sizes[r.Place]+r.Size, append(starts[r.Place], fmt.Sprintf("%#x", r.Address))
	}
	for _, p := range places {
		const most = 4
		if len(starts[p]) > most {
			starts[p] = append(starts[p][:most], "...")
		}
		switch g := p.Variable; {
		case g != nil && g.Pos().Line != 0:
			e.Note("%d bytes in %s, declared at %s:%d", sizes[p], demangle.Filter(g.Name), g.Pos().File, g.Pos().Line)
		case g != nil:
			e.Note("%d bytes in %s", sizes[p], demangle.Filter(g.Name))
		case p.IsStack:
			e.Note("%d bytes on the stack, from %s", sizes[p], strings.Join(starts[p], ", "))
		default:
			e.Note("%d bytes in the heap or a mapping, from %s", sizes[p], strings.Join(starts[p], ", "))
		}
	}
	return e.Note("wipe them with explicit_bzero, which the optimizer does not remove")
}
