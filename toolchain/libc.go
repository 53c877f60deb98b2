package toolchain

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/base/download"
)

// The port. libc/arch is what musl asks of an architecture, libc/appended goes at the end of
// musl's public headers, libc/src is compiled into libc.a, and include holds our own headers.
//
//go:embed libc include runtime/services.h
var portFS embed.FS

// libcRevision must grow when the code here changes what it writes.
const libcRevision = "1"

// filesPerBatch is large enough to hide clang's start-up, and small enough to fill the cores.
const filesPerBatch = 48

var libc = library{
	name:   "sysroot",
	source: download.Musl,
	edits:  muslEdits,
	recipe: func() string {
		lists := slices.Concat(muslFlags, portFlags, partsOfLibc, muslLeftOut, clangHeaders, linuxHeaders)
		return hashStrings(libcRevision, sizeFlag, hashEmbedded(portFS, "*"), hashStrings(lists...))
	},
	install: installLibc,
}

var (
	// Being freestanding also keeps clang from turning memcpy or floor into calls of themselves.
	libcFlags = []string{
		"-O2", "-ffreestanding", "-nostdinc", "-D_XOPEN_SOURCE=700",
		"-isystem", "arch", "-isystem", "musl/src/include", "-isystem", "musl/src/internal", "-isystem", "include",
	}
	muslFlags = slices.Concat(libcFlags, []string{"-std=c99", "-w"})
	portFlags = slices.Concat(libcFlags, []string{"-std=gnu11", "-Wall", "-Wextra", "-Werror"})
)

// sizeFlag is for stdio. Most programs hold it, and unrolling its loops gains nothing.
const sizeFlag = "-Os"

// partsOfLibc are libraries that builds ask for, and that are empty here.
var partsOfLibc = []string{"m", "pthread", "rt", "dl", "util", "crypt", "resolv", "xnet", "atomic", "execinfo"}

// writeLibcSources puts the public headers and the port beside musl's source, and returns those headers.
func writeLibcSources(w *workspace) (tree, error) {
	musl := os.DirFS(w.path(download.Musl.Name))
	installed, err := publicHeaders(musl)
	if err != nil {
		return nil, err
	}
	private := tree{}
	private["arch/syscall_names.h"], err = syscallNames(musl)
	err = errors.Join(err,
		private.add("arch", portFS, "libc/arch"),
		private.add("port", portFS, "libc/src"),
		private.add("port/services.h", portFS, "runtime/services.h"))
	return installed, errors.Join(err, installed.write(w.dir), private.write(w.dir))
}

func installLibc(ctx context.Context, w *workspace, dir string) error {
	musl := os.DirFS(w.path(download.Musl.Name))
	installed, err := writeLibcSources(w)
	if err != nil {
		return err
	}
	headers := hashStrings(libcHeadersHash(), hashEmbedded(portFS, "libc/arch"), hashEdits(muslEdits, "src/*/*.h"))
	batches := slices.Concat(muslBatches(os.DirFS(w.dir), headers), portBatches(headers))
	if installed["lib/libc.a"], err = w.library(ctx, "libc", batches); err != nil {
		return err
	}
	for _, name := range partsOfLibc {
		if installed["lib/lib"+name+".a"], err = new(archive.Archive).Bytes(); err != nil {
			return err
		}
	}
	for name := range installed {
		if matchesAny(linuxHeaders, strings.TrimPrefix(name, "include/")) {
			delete(installed, name)
		}
	}
	if installed["share/licenses/musl.txt"], err = fs.ReadFile(musl, "COPYRIGHT"); err != nil {
		return err
	}
	if err := errors.Join(addFortify(installed), addKnownLibraries(installed), addClangHeaders(ctx, w, installed)); err != nil {
		return err
	}
	return installed.write(dir)
}

// libcHeadersHash covers musl's public headers and the port's additions to them.
func libcHeadersHash() string {
	return hashStrings(libcRevision, download.Musl.SHA256, hashEmbedded(portFS, "libc/arch/bits", "libc/appended"),
		hashEdits(muslEdits, "include/*", "include/*/*"))
}

// muslBatches keeps folders apart, so that leaving out another file rebuilds little.
func muslBatches(workspace fs.FS, headers string) (batches []batch) {
	const root = "musl/src/"
	folders, _ := fs.Glob(workspace, root+"*")
	for _, folder := range folders {
		files, _ := fs.Glob(workspace, folder+"/*.c")
		files = slices.DeleteFunc(files, func(file string) bool {
			return matchesAny(muslLeftOut, strings.TrimSuffix(file[len(root):], ".c"))
		})
		flags := muslFlags
		if folder == root+"stdio" {
			flags = append(slices.Clip(flags), sizeFlag)
		}
		for chunk := range slices.Chunk(files, filesPerBatch) {
			contents := hashStrings(headers, hashEdits(muslEdits, "src/"+path.Base(folder)+"/*"))
			batches = append(batches, batch{files: chunk, flags: flags, contents: contents})
		}
	}
	return batches
}

func portBatches(muslHeaders string) (batches []batch) {
	headers := hashEmbedded(portFS, "libc/src/*.h", "include", "runtime/services.h")
	files, _ := fs.Glob(portFS, "libc/src/*.c")
	for _, file := range files {
		contents := hashStrings(muslHeaders, headers, hashEmbedded(portFS, file))
		batches = append(batches, batch{files: []string{"port/" + path.Base(file)}, flags: portFlags, contents: contents})
	}
	return batches
}

// matchesAny applies patterns in order. One that starts with "!" takes a match back.
func matchesAny(patterns []string, name string) (matched bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if ok, _ := path.Match(pattern, name); ok {
			matched = !negated
		}
	}
	return matched
}

// publicHeaders does the work of musl's "make install-headers".
func publicHeaders(musl fs.FS) (tree, error) {
	files, appended := tree{}, tree{}
	err := errors.Join(
		files.add("include", musl, "include"),
		files.add("include/bits", musl, "arch/generic/bits"),
		files.add("include/bits", portFS, "libc/arch/bits"),
		files.add("include", portFS, "include"),
		appended.add("include", portFS, "libc/appended"))
	for name, text := range appended {
		files[name] = append(files[name], text...)
	}
	var types []byte
	for _, template := range []string{"include/bits/alltypes.h.in", "include/alltypes.h.in"} {
		types = append(types, files[template]...)
		delete(files, template)
	}
	files["include/bits/alltypes.h"] = expandTypes(types)
	return files, err
}

// expandTypes makes each type of musl's template appear once, and only where it is asked for.
func expandTypes(template []byte) []byte {
	for _, rule := range []struct{ line, name, definition string }{
		{`TYPEDEF (.*) (\w+);`, "${2}", "typedef $1 $2;"},
		{`STRUCT +(\w+) (.*);`, "struct_${1}", "struct $1 $2;"},
	} {
		guarded := fmt.Sprintf("#if defined(__NEED_%[1]s) && !defined(__DEFINED_%[1]s)\n%s\n#define __DEFINED_%[1]s\n#endif",
			rule.name, rule.definition)
		template = regexp.MustCompile("(?m)^"+rule.line+"$").ReplaceAll(template, []byte(guarded))
	}
	return template
}

// syscallNames declares a function for each call in Linux's generic table; see syscall_arch.h.
func syscallNames(musl fs.FS) (header []byte, err error) {
	table, err := fs.ReadFile(musl, "arch/aarch64/bits/syscall.h.in")
	for _, match := range regexp.MustCompile(`#define __NR_(\w+)`).FindAllSubmatch(table, -1) {
		header = fmt.Appendf(header, "__linux_call __linux_%[1]s;\n#define SYS_%[1]s ((long)__linux_%[1]s)\n", match[1])
	}
	return header, err
}
