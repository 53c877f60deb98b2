package linker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/linker/internal/irimport"
	"github.com/rules-pnacl/pnacl/toolchain"
)

const (
	objectTriple = toolchain.Triple
	objectLayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
	libcName     = "libc.a"
)

// An object is an input, or a member of an archive, that takes part in the link.
type object struct {
	name     string // as in main.o or libz.a(inflate.o)
	position int    // of its input on the command line
	libc     bool
	shared   bool
	imported bool // by llir
	source   Input
	module   *ir.Module
	asm      irimport.Expander
	// fetchedFor is what took it out of its archive, if anything.
	fetchedFor *request
}

// A member is an object that waits in an archive until one of its symbols is needed.
type member struct {
	object
	defines []string
	index   int // among the members of all archives
}

// readInputs reads the objects, and the indexes of the archives.
func (l *link) readInputs(ctx context.Context) error {
	for i, in := range l.Inputs {
		if err := l.addInput(i, in); err != nil {
			return err
		}
	}
	for _, o := range l.objects {
		if in := o.source; in.Module == nil && strings.HasSuffix(in.Name, ".ll") && !bitcode.Is(in.Data) {
			if err := l.parseText(ctx, o); err != nil {
				return err
			}
		}
	}
	if err := inParallel(l.objects, (*object).read); err != nil {
		return err
	}
	if l.NoLibc || l.Relocatable {
		return nil
	}
	libc, err := l.readLibc(ctx)
	if err != nil {
		return err
	}
	return l.addInput(len(l.Inputs), Input{Name: libcName, Data: libc})
}

func (l *link) readLibc(ctx context.Context) ([]byte, error) {
	tools, err := l.toolchain()
	if err != nil {
		return nil, err
	}
	sysroot, err := tools.Sysroot(ctx)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(sysroot, "lib", libcName))
}

func (l *link) toolchain() (_ *toolchain.Toolchain, err error) {
	if l.Toolchain == nil {
		l.Toolchain, err = toolchain.Find(toolchain.Options{})
	}
	return l.Toolchain, err
}

func (l *link) addInput(position int, in Input) error {
	if in.Module != nil || !archive.Is(in.Data) {
		l.objects = append(l.objects, &object{name: in.Name, position: position, shared: in.SharedRank > 0, source: in})
		return nil
	}
	a, err := archive.Parse(in.Data)
	if err == nil {
		err = a.LoadThin(filepath.Dir(in.Name))
	}
	if err == nil && !a.Indexed && !in.WholeArchive {
		err = a.Index()
	}
	if err != nil {
		return diag.Errorf(diag.Pos{File: in.Name}, "%v", err)
	}
	libc := in.System || filepath.Base(in.Name) == libcName
	for _, m := range a.Members {
		o := object{name: in.Name + "(" + m.Name + ")", position: position, libc: libc, shared: in.SharedRank > 0, source: Input{Data: m.Data}}
		if in.WholeArchive {
			l.objects = append(l.objects, &o)
		} else {
			l.members = append(l.members, &member{o, m.Symbols, len(l.members)})
		}
	}
	return nil
}

// inParallel returns the error of the first item that has one.
func inParallel[T any](items []T, do func(T) error) error {
	const itemsPerWorker = 4
	failures := make([]error, len(items))
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
			failures[i] = do(items[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(items)/itemsPerWorker) {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return cmp.Or(failures...)
}

// read decodes all of the object but its functions' bodies.
func (o *object) read() error {
	o.imported = o.module != nil || o.source.Module != nil
	switch {
	case o.module != nil: // it was text
		return o.accept(o.module, nil)
	case o.source.Module != nil:
		return o.accept(irimport.Module(o.source.Module))
	}
	return o.accept(bitcode.ReadLazy(o.source.Data))
}

// accept takes the result of decoding the object.
func (o *object) accept(m *ir.Module, err error) error {
	if err != nil {
		return diag.Errorf(diag.Pos{File: o.name}, "%v", err)
	}
	o.module, o.asm.Module = m, m
	for _, g := range m.Globals {
		g.Origin = o.name
		placeBySectionPragma(g)
	}
	keepEdgeGroups(m)
	return o.checkModule()
}

// parseText reads a .ll file. llir reads the dialect of LLVM 14. LLVM itself reads the rest, and says
// better what is wrong with a file that neither takes.
func (l *link) parseText(ctx context.Context, o *object) error {
	text := bytes.TrimPrefix(o.source.Data, []byte("\ufeff"))
	if m, err := irimport.Parse(o.name, string(text)); err == nil {
		o.module = m
		return nil
	}
	tools, err := l.toolchain()
	if err != nil {
		return err
	}
	var messages strings.Builder
	command := llvm.Command{Tool: "opt", Args: []string{"-passes=verify", "-data-layout=" + objectLayout}, Stderr: &messages}
	if o.source.Data, err = llvm.At(tools.LLVM).Filter(ctx, command, text); err == nil || messages.Len() == 0 {
		return err
	}
	message, _ := strings.CutPrefix(strings.TrimSpace(messages.String()), llvm.At(tools.LLVM).Path("opt")+": ")
	message = strings.Replace(message, " error:", "", 1)
	if rest, located := strings.CutPrefix(message, "<stdin>"); located {
		return errors.New(o.name + rest)
	}
	return diag.Errorf(diag.Pos{File: o.name}, "%s", strings.ReplaceAll(message, "<stdin>", o.name))
}

func (o *object) sourceFile() string {
	if o.module.Source == "" {
		return o.name
	}
	return o.module.Source
}
