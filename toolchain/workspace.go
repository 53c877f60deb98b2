package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
)

// A workspace is the scratch folder in which a library is built. Its sources are unpacked in a
// folder named for their archive. Commands use only relative paths, so that the objects are the
// same wherever the workspace is.
type workspace struct {
	toolchain *Toolchain
	dir       string
	commands  sync.Map // flags, hashed, to func() ([]string, error)
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

// link makes another library's folder appear in the workspace.
func (w *workspace) link(ctx context.Context, name string, folder func(context.Context) (string, error)) error {
	dir, err := folder(ctx)
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return err
	}
	return os.Symlink(dir, w.path(name))
}

// A batch is some files that one process compiles, and whose objects are cached together.
type batch struct {
	files []string // all in one language
	flags []string // besides the ABI's
	// contents hashes the files and every header that they may include.
	contents string
}

// library compiles the batches in parallel, and returns an archive of their objects.
func (w *workspace) library(ctx context.Context, title string, batches []batch) ([]byte, error) {
	total := 0
	for _, b := range batches {
		total += len(b.files)
	}
	advance, finish := progressBar(title, total)
	defer finish()
	objects := make([][]archive.Member, len(batches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, b := range batches {
		group.Go(func() (err error) {
			objects[i], err = w.objects(ctx, b)
			advance(len(b.files))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	whole := &archive.Archive{Members: slices.Concat(objects...)}
	if err := whole.Index(); err != nil {
		return nil, err
	}
	return whole.Bytes()
}

func (w *workspace) objects(ctx context.Context, b batch) ([]archive.Member, error) {
	t := w.toolchain
	key := hashStrings(t.LLVM.Version, hashStrings(abiFlags...), hashStrings(b.flags...), hashStrings(b.files...), b.contents)
	data, err := t.cache.Bytes(ctx, "library-objects", key, func() ([]byte, error) { return w.compile(ctx, b) })
	if err != nil {
		return nil, err
	}
	objects, err := archive.Parse(data)
	if err != nil {
		return nil, err
	}
	return objects.Members, nil
}

// compile calls clang's front end directly. Its driver would start a process for each
// file, which takes longer than compiling most of libc's.
func (w *workspace) compile(ctx context.Context, b batch) ([]byte, error) {
	command, _ := w.commands.LoadOrStore(hashStrings(b.flags...), sync.OnceValues(func() ([]string, error) {
		return w.frontEndCommand(ctx, b.flags, b.files[0])
	}))
	args, err := command.(func() ([]string, error))()
	if err != nil {
		return nil, err
	}
	if err := llvm.At(w.toolchain.LLVM).Run(ctx, llvm.Command{Tool: "clang", Args: slices.Concat(args, b.files), Dir: w.dir}); err != nil {
		return nil, err
	}
	var objects archive.Archive
	for _, file := range b.files {
		stem := strings.TrimSuffix(file, filepath.Ext(file))
		data, err := os.ReadFile(w.path(stem + ".bc"))
		if err != nil {
			return nil, err
		}
		objects.Members = append(objects.Members, archive.Member{Name: filepath.Base(stem) + ".o", Data: data})
	}
	return objects.Bytes()
}

var (
	quotedWord = lazy.MustCompile(`"((?:[^"\\]|\\.)*)"`)
	escape     = lazy.MustCompile(`\\(.)`)
)

// frontEndCommand asks clang's driver how it would compile sample, and leaves out
// what is particular to that file, or to compiling only one.
func (w *workspace) frontEndCommand(ctx context.Context, flags []string, sample string) ([]string, error) {
	var plan bytes.Buffer
	args := slices.Concat([]string{"-###", "-c", "-emit-llvm"}, abiFlags, flags, []string{sample})
	if err := llvm.At(w.toolchain.LLVM).Run(ctx, llvm.Command{Tool: "clang", Args: args, Dir: w.dir, Stderr: &plan}); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, &plan)
	}
	_, line, found := strings.Cut(plan.String(), ` "-cc1" `)
	if !found {
		return nil, fmt.Errorf("clang -### printed no front-end command:\n%s", &plan)
	}
	command := []string{"-cc1"}
	words := quotedWord.FindAllStringSubmatch(line, -1)
	for i := 0; i < len(words); i++ {
		switch word := escape.ReplaceAllString(words[i][1], "$1"); word {
		case "-o", "-main-file-name":
			i++
		case "-disable-free", "-emit-llvm-uselists", sample:
		default:
			command = append(command, word)
		}
	}
	return command, nil
}

// progressOutput is a terminal or nothing: configure scripts take other output for a warning.
func progressOutput() io.Writer {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return os.Stderr
	}
	return io.Discard
}

func progressBar(title string, total int) (advance func(int), finish func()) {
	progress := mpb.New(mpb.WithOutput(progressOutput()), mpb.WithWidth(40))
	bar := progress.AddBar(int64(total),
		mpb.PrependDecorators(decor.Name("pnacl: building "+title+" (only this once) ")),
		mpb.AppendDecorators(decor.CountersNoUnit("%d/%d")))
	return bar.IncrBy, func() {
		bar.Abort(true)
		progress.Wait()
	}
}
