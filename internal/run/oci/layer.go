package oci

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// epoch is the time of everything in an image, so that the same bundle gives the same digests.
var epoch = time.Unix(0, 0).UTC()

// A file of an image is a copy of one of the bundle.
type file struct {
	path   string
	mode   int64
	source bundle.File
}

// layer streams the files into a blob of the layout.
func (w *writer) layer(ctx context.Context, files []file) (v1.Layer, error) {
	packed, err := os.CreateTemp(w.scratch, "layer-")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(w.pack(ctx, packed, files), packed.Close()); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromFile(packed.Name(), tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	// Left to write the blob with its image, the library would let only the owner read it.
	digest, err := layer.Digest()
	if err != nil {
		return nil, err
	}
	content, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	return layer, w.layout.WriteBlob(digest, content)
}

func (w *writer) pack(ctx context.Context, to io.Writer, files []file) error {
	buffered := bufio.NewWriter(to)
	compressed := gzip.NewWriter(buffered)
	archive, folders := tar.NewWriter(compressed), map[string]bool{}
	for _, f := range files {
		if strings.Contains("/"+f.path, "/.wh.") {
			return fmt.Errorf("an image cannot hold %s, since there a name that starts with .wh. deletes a file; rename it", f.path)
		}
		for i, c := range f.path {
			if folder := f.path[:i+1]; c == '/' && !folders[folder] {
				folders[folder] = true
				if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: folder, Mode: 0o755, ModTime: epoch}); err != nil {
					return err
				}
			}
		}
		if err := archive.WriteHeader(&tar.Header{Name: f.path, Mode: f.mode, Size: f.source.Size, ModTime: epoch}); err != nil {
			return err
		}
		if err := w.Copy(ctx, archive, f.source); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close(), buffered.Flush())
}
