package toolchain

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/download"
)

// The sanitizers' runtime has an archive for each folder. It reaches into libc, so it is built with libc's own headers.
//
//go:embed sanitizer
var sanitizerFS embed.FS

// The archives of the sanitizers' runtime, for OptionalLibrary. Each needs those before it.
const (
	SanitizerCommon       = "sanitizer_common"       // reports, and the checks of undefined behaviour
	SanitizerMemory       = "sanitizer_memory"       // the shadow, the heap and the leak check
	SanitizerInterceptors = "sanitizer_interceptors" // the checks of calls of libc
)

// ShadowOffset is where the address sanitizer's shadow memory starts. Objects hold it, so it can never change.
const ShadowOffset = 0x37000000

var sanitizerFlags = slices.Concat(portFlags, []string{
	"-std=gnu23", "-isystem", "port", "-Isanitizer/common", "-Isanitizer/memory", fmt.Sprint("-DSHADOW_OFFSET=", ShadowOffset),
})

var sanitizerArchives = []string{SanitizerCommon, SanitizerMemory, SanitizerInterceptors}

var sanitizer = &optional{
	library: library{
		name:   "sanitizer",
		source: download.Musl,
		edits:  muslEdits,
		recipe: func() string {
			return hashStrings(sanitizerHeadersHash(), hashEmbedded(sanitizerFS, "*"), hashStrings(sanitizerFlags...))
		},
		install: installSanitizer,
	},
	archives: sanitizerArchives,
}

func sanitizerHeadersHash() string {
	return hashStrings(libcHeadersHash(), hashEdits(muslEdits, "src/*/*.h"), hashEmbedded(sanitizerFS, "sanitizer/*/*.h"),
		hashEmbedded(portFS, "libc/arch", "libc/src/*.h", "include", "runtime/services.h"))
}

func installSanitizer(ctx context.Context, w *workspace, dir string) error {
	_, err := writeLibcSources(w)
	sources, installed := tree{}, tree{}
	if err := errors.Join(err, sources.add("sanitizer", sanitizerFS, "sanitizer"), sources.write(w.dir)); err != nil {
		return err
	}
	for _, name := range sanitizerArchives {
		files, _ := fs.Glob(sanitizerFS, "sanitizer/"+name[len("sanitizer_"):]+"/*.c")
		var batches []batch
		for _, file := range files {
			contents := hashStrings(sanitizerHeadersHash(), hashEmbedded(sanitizerFS, file))
			batches = append(batches, batch{files: []string{file}, flags: sanitizerFlags, contents: contents})
		}
		if installed["lib/lib"+name+".a"], err = w.library(ctx, "the sanitizers' runtime", batches); err != nil {
			return err
		}
	}
	return installed.write(dir)
}
