package bundle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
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
	// LibcNotices lists the licence files of the libraries that the linker adds.
	LibcNotices func(context.Context) ([]string, error)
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
	m := &Manifest{
		Format: Format, Name: c.name(), Version: c.Version,
		Toolchain: b.Toolchain, Optimization: c.Optimization, SplitDebug: c.SplitDebug,
	}
	// Listed before there is a stage, which may lie in a folder of data.
	data, err := listData(c.Data, out.Logf)
	if err == nil {
		err = data.refuseOutput(out.Path)
	}
	if err != nil {
		return err
	}
	return out.write(ctx, func(s stage) ([]byte, error) {
		var added []Program
		for _, p := range c.Programs {
			entry, version, err := s.addPexe(p)
			if err != nil {
				return nil, err
			}
			m.add(entry)
			added, m.ABI = append(added, *entry.Program), max(m.ABI, version)
		}
		if err := c.requireHardening(added); err != nil {
			return nil, err
		}
		notices, err := b.listNotices(ctx, c)
		if err != nil {
			return nil, err
		}
		if m.Notices, err = s.addFiles(ctx, notices); err != nil {
			return nil, err
		}
		if m.Data, err = s.addFiles(ctx, data); err != nil {
			return nil, err
		}
		return b.complete(ctx, s, m, targets)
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
		var lost []string
		for _, name := range signatureNames {
			if signature, _ := old.readSignature(ctx, name, Trust{}); signature != nil && !out.signsWith(signature.KeyID) {
				lost = append(lost, signature.KeyID)
			}
		}
		err := out.write(ctx, func(s stage) ([]byte, error) {
			if err := s.copyFrom(ctx, old); err != nil {
				return nil, err
			}
			return b.complete(ctx, s, old.Manifest, targets)
		})
		if err == nil && len(lost) > 0 {
			out.Logf("pnacl: warning: the new manifest is not signed by the key %s; sign it with pnacl sign", strings.Join(lost, " or the key "))
		}
		return err
	})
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
		return e.Nexe(t) != nil || e.IsLibrary && len(m.Programs) > 0 && !slices.Contains(isa.Names(), t.Label())
	})
}

func (s stage) addPexe(c ProgramConfig) (p Entry, abiVersion int, err error) {
	pexe, err := os.ReadFile(c.Pexe)
	if err != nil {
		return p, 0, err
	}
	if nexe.IsELF(pexe) {
		return p, 0, fmt.Errorf("%s is native code; a bundle is made from a pexe, which pnacl cc links without --arch", c.Pexe)
	}
	_, pexe = bitcode.CutLauncher(pexe) // it serves only the build
	module, facts, err := readPexe(pexe)
	if err != nil {
		return p, 0, fmt.Errorf("%s: %w", c.Pexe, err)
	}
	p = Entry{&Program{Name: c.name(), PexeFacts: facts}, abi.IsLibrary(module)}
	p.Pexe, err = s.putCopy(p.Name+".pexe", c.Pexe, pexe)
	return p, abi.VersionOf(module), err
}

// complete gives each staged pexe its missing nexes and its .nmf, and returns the manifest's text.
func (b *Builder) complete(ctx context.Context, s stage, m *Manifest, targets []*isa.Target) ([]byte, error) {
	type job struct {
		Translation
		entry Entry
		nexe  *Nexe
	}
	var jobs []job
	unused := maps.Clone(b.Translated)
	for _, p := range m.entries() {
		pexe, err := os.ReadFile(filepath.Join(s.dir, p.Pexe.Path))
		if err != nil {
			return nil, err
		}
		missing, had := m.lacks(p, targets), len(p.Nexes)
		p.Nexes = append(p.Nexes, make([]Nexe, len(missing))...)
		for j, target := range missing {
			t := Translation{p.Name, pexe, target, m.Optimization}
			jobs = append(jobs, job{t, p, &p.Nexes[had+j]})
			delete(unused, t.Label())
		}
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("a nexe is given for %s, which is no PROGRAM/TARGET of this bundle", slices.Min(slices.Collect(maps.Keys(unused))))
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, j := range jobs {
		group.Go(func() (err error) {
			*j.nexe, err = b.addNexe(groupCtx, s, m, j.entry, j.Translation)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, p := range m.entries() {
		slices.SortStableFunc(p.Nexes, func(a, b Nexe) int { return rank(a.Label()) - rank(b.Label()) })
		if p.IsLibrary {
			continue
		}
		text, err := nmfText(p.Program, m.Optimization)
		if err == nil {
			p.NMF, err = s.put(p.Name+".nmf", text)
		}
		if err != nil {
			return nil, err
		}
	}
	return m.marshal()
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
	if debug != nil {
		file, err := s.put(debugPath(n.BuildID), debug)
		if err != nil {
			return n, err
		}
		n.Debug = &file
	}
	n.File, err = s.put(path.Join(t.Target.Label(), t.Program+"."+e.Kind()), nexe)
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
	}
	if debug, err = b.LLVM.Filter(ctx, llvm.Command{Tool: "llvm-objcopy", Args: []string{"--only-keep-debug", "-", "-"}}, nexe); err != nil {
		return nil, nil, err
	}
	nexe, err = dwarf.Strip(ctx, b.LLVM, nexe, "--strip-debug")
	return nexe, debug, err
}

// debugPath is where gdb looks, given the folder "debug" as its debug-file-directory.
func debugPath(buildID string) string {
	return path.Join("debug", ".build-id", buildID[:2], buildID[2:]+".debug")
}
