package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

// A Translation asks for one nexe or module.
type Translation struct {
	Program  string // for messages
	Pexe     []byte
	Target   *isa.Target
	OptLevel int
}

// Label names the translation, as in hello/x86-64.
func (t Translation) Label() string { return t.Program + "/" + t.Target.Label() }

// Builder holds the tools that make a bundle.
type Builder struct {
	Toolchain Toolchain
	LLVM      *llvm.Tools
	// Translate is called for all nexes at once.
	Translate func(context.Context, Translation) ([]byte, error)
	// Translated gives, by label, the files of nexes that were translated elsewhere.
	Translated map[string]string
	// Notices adds to the user's licence files those of the components, and of libc if that is asked for.
	Notices func(ctx context.Context, libc bool, components []abi.Component, own []string) ([]string, error)
	// DebugDir holds the debug information of a bundle that keeps it apart. Build takes it from its Config.
	DebugDir string
	// Web is taken from the Config in the same way.
	Web WebOptions
	// Downloads is the folder for the loader's packages, if there is one.
	Downloads string
}

// Build writes the bundle that c describes.
func (b *Builder) Build(ctx context.Context, c *Config, out Output) error {
	if err := c.check(); err != nil {
		return err
	}
	targets, err := c.targets()
	if err != nil {
		return err
	}
	b.DebugDir, b.Web = c.DebugOutput, c.WebOptions
	m := &Manifest{
		Format: Format, Name: c.name(), Version: c.Version,
		Toolchain: b.Toolchain, Optimization: c.Optimization, SplitDebug: c.SplitDebug || b.DebugDir != "",
	}
	// Listed before there is a stage, which may lie in a folder of data.
	data, err := listData(c.Data, out.Logf)
	if err == nil {
		err = cmp.Or(data.refuseOutput(out.Path), checkDebugDir(b.DebugDir, out.Path, data))
	}
	if err != nil {
		return err
	}
	page, err := b.listPage(out)
	if err != nil {
		return err
	}
	return out.write(ctx, func(s stage) ([]byte, error) {
		var added []linked
		pexes := map[string][]byte{}
		for _, p := range c.Programs {
			program, pexe, err := s.addPexe(p, b.DebugDir != "")
			if err != nil {
				return nil, err
			}
			m.add(program.Entry)
			added, pexes[program.Name], m.ABI = append(added, program), pexe, max(m.ABI, program.abi)
		}
		if err := c.requireHardening(added); err != nil {
			return nil, err
		}
		if m.Notices, err = b.addNotices(ctx, s, c, m, added); err != nil {
			return nil, err
		}
		if m.Data, err = s.addFiles(ctx, data); err != nil {
			return nil, err
		}
		return b.complete(ctx, s, m, pexes, targets, page, out)
	})
}

// AddTargets copies the bundle at path to out, which may be the same place, with
// nexes for more targets. It warns of each signature that this costs the bundle.
func (b *Builder) AddTargets(ctx context.Context, path string, names []string, out Output) error {
	targets, err := lookupTargets(names)
	if err != nil {
		return err
	}
	out.source = home(path)
	out.Path = cmp.Or(out.Path, out.source)
	return With(ctx, path, func(old *Bundle) error {
		if !slices.ContainsFunc(old.entries(), func(p Entry) bool { return len(old.lacks(p, targets)) > 0 }) {
			return fmt.Errorf("%s already has a %s for each of these targets", path, old.entries()[0].Kind())
		}
		pexes, err := b.pexesOf(ctx, old)
		if err = cmp.Or(err, checkDebugDir(b.DebugDir, out.Path, nil)); err != nil {
			return err
		}
		page, err := b.listPage(out)
		if err != nil {
			return err
		}
		lost := out.lostSignatures(ctx, old)
		err = out.write(ctx, func(s stage) ([]byte, error) {
			if err := s.copyFrom(ctx, old); err != nil {
				return nil, err
			}
			return b.complete(ctx, s, old.Manifest, pexes, targets, page, out)
		})
		if err == nil && lost != "" {
			out.Logf("pnacl: warning: the new manifest is not signed by the key %s; sign it with pnacl sign", lost)
		}
		return err
	})
}

// pexesOf returns what old's machine code was translated from, by name.
func (b *Builder) pexesOf(ctx context.Context, old *Bundle) (map[string][]byte, error) {
	if b.DebugDir != "" && !old.keepsDebugApart() {
		return nil, errors.New("the bundle was made without --debug-output, so it cannot take that now; make it again")
	}
	pexes := map[string][]byte{}
	for _, e := range old.entries() {
		pexe, err := old.Read(ctx, e.Pexe)
		if err == nil && old.keepsDebugApart() {
			pexe, err = originalPexe(b.DebugDir, e, pexe, "--debug-output")
		}
		if err != nil {
			return nil, err
		}
		pexes[e.Name] = pexe
	}
	return pexes, nil
}

// Nexe returns p's nexe for target, or nil.
func (p *Program) Nexe(target *isa.Target) *Nexe {
	for i, n := range p.Nexes {
		if n.Arch == target.Name && n.Variant == target.Variant {
			return &p.Nexes[i]
		}
	}
	return nil
}

// lacks leaves to the programs the targets that have no modules. Without a program, translation refuses them.
func (m *Manifest) lacks(e Entry, targets []*isa.Target) []*isa.Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t *isa.Target) bool {
		return e.Nexe(t) != nil || e.IsLibrary && len(m.Programs) > 0 && !slices.Contains(isa.Names(), t.Label()) && t != plainWasm
	})
}

// addPexe also returns the pexe to translate, which keeps its debug information even if the staged one is stripped.
func (s stage) addPexe(c ProgramConfig, strip bool) (p linked, pexe []byte, err error) {
	if pexe, err = os.ReadFile(c.Pexe); err != nil {
		return p, nil, err
	}
	if wasm.Is(pexe) {
		return p, nil, fmt.Errorf("%s is WebAssembly; a bundle is made from a pexe, and --arch wasm32 translates that", c.Pexe)
	} else if nexe.IsELF(pexe) {
		return p, nil, fmt.Errorf("%s is native code; a bundle is made from a pexe, which pnacl cc links without --arch", c.Pexe)
	}
	_, pexe = bitcode.CutLauncher(pexe) // it serves only the build
	module, facts, err := readPexe(pexe)
	shipped := pexe
	if err == nil && strip {
		shipped, err = withoutDebug(pexe)
	}
	if err != nil {
		return p, nil, fmt.Errorf("%s: %w", c.Pexe, err)
	}
	p = linked{Entry{&Program{Name: c.name(), PexeFacts: facts}, abi.IsLibrary(module)}, abi.VersionOf(module), abi.Components(module)}
	p.Pexe, err = s.putCopy(p.Name+".pexe", c.Pexe, shipped)
	return p, pexe, err
}

// complete adds the targets, and what a browser needs if wasm32 is a new one. It returns the manifest's text.
func (b *Builder) complete(ctx context.Context, s stage, m *Manifest, pexes map[string][]byte, targets []*isa.Target, page fileList, out Output) ([]byte, error) {
	getsWasm := slices.Contains(targets, plainWasm) && !m.hasWasm()
	if page != nil && !getsWasm {
		return nil, errors.New("a page comes only with wasm32, which is not among the targets that are built; give --arch wasm32")
	}
	if err := b.addNexes(ctx, s, m, pexes, targets); err != nil {
		return nil, err
	}
	if getsWasm {
		if err := b.addWeb(ctx, s, m, page, out.Logf); err != nil {
			return nil, err
		}
	}
	return m.marshal()
}

// addNexes gives each of the pexes, which are listed by name, its missing nexes and its .nmf.
func (b *Builder) addNexes(ctx context.Context, s stage, m *Manifest, pexes map[string][]byte, targets []*isa.Target) error {
	type job struct {
		Translation
		entry Entry
		nexe  *Nexe
	}
	var jobs []job
	unused := maps.Clone(b.Translated)
	for _, p := range m.entries() {
		missing, had := withThreads(p, pexes[p.Name], m.lacks(p, targets)), len(p.Nexes)
		p.Nexes = append(p.Nexes, make([]Nexe, len(missing))...)
		for j, target := range missing {
			t := Translation{p.Name, pexes[p.Name], target, m.Optimization}
			jobs = append(jobs, job{t, p, &p.Nexes[had+j]})
			delete(unused, t.Label())
		}
	}
	if len(unused) > 0 {
		return fmt.Errorf("a nexe is given for %s, which is no PROGRAM/TARGET of this bundle", slices.Min(slices.Collect(maps.Keys(unused))))
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, j := range jobs {
		group.Go(func() (err error) {
			*j.nexe, err = b.addNexe(groupCtx, s, m, j.entry, j.Translation)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, p := range m.entries() {
		slices.SortStableFunc(p.Nexes, func(a, b Nexe) int { return rank(a.Label()) - rank(b.Label()) })
		if p.IsLibrary {
			continue
		}
		if err := s.putNMF(p.Program, m.Optimization); err != nil {
			return err
		}
	}
	return nil
}

func (b *Builder) addNexe(ctx context.Context, s stage, m *Manifest, e Entry, t Translation) (n Nexe, err error) {
	nexe, debug, err := b.makeNexe(ctx, t, m.SplitDebug)
	if err != nil {
		return n, err
	}
	n.Arch, n.Variant = t.Target.Name, t.Target.Variant
	if b.Toolchain != m.Toolchain {
		n.Toolchain = &b.Toolchain
	}
	if n.NexeFacts, err = readNexe(nexe, t.Target, e); err != nil {
		return n, fmt.Errorf("%s: %w", cmp.Or(b.Translated[t.Label()], t.Label()), err)
	}
	if b.DebugDir != "" {
		if err := storeDebug(b.DebugDir, n.BuildID, debug, t.Pexe); err != nil {
			return n, err
		}
	} else if debug != nil {
		file, err := s.put(path.Join(debugFolder, debugPath(n.BuildID)), debug)
		if err != nil {
			return n, err
		}
		n.Debug = &file
	}
	suffix := "." + e.Kind()
	if t.Target.IsWasm() {
		suffix = wasm.Suffix
	}
	n.File, err = s.put(path.Join(t.Target.Label(), t.Program+suffix), nexe)
	return n, err
}

// makeNexe returns a nexe as it is shipped, and its debug file if that is split off.
func (b *Builder) makeNexe(ctx context.Context, t Translation, split bool) (nexe, debug []byte, err error) {
	if file, ok := b.Translated[t.Label()]; ok {
		nexe, err = os.ReadFile(file)
	} else if nexe, err = b.Translate(ctx, t); err != nil {
		err = fmt.Errorf("%w\n  while translating for %s", err, t.Target.Label())
	}
	if err != nil || !split {
		return nexe, nil, err
	} else if t.Target.IsWasm() {
		return splitWasm(nexe)
	}
	if debug, err = b.LLVM.Filter(ctx, llvm.Command{Tool: "llvm-objcopy", Args: []string{"--only-keep-debug", "-", "-"}}, nexe); err != nil {
		return nil, nil, err
	}
	nexe, err = dwarf.Strip(ctx, b.LLVM, nexe, "--strip-debug")
	return nexe, debug, err
}
