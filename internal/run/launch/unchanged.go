package launch

// A client asks whether an archive has changed before it downloads it again. Most servers answer by the file's time and size,
// which can be wrong, and a wrong "no" would keep the client on an old release. So an answer that is in doubt is checked.

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// tailSize is how much of an archive's end is compared. In a .tar.gz, that has a checksum of the whole.
const tailSize = 256

// A servedArchive is what a client knows of the archive that it last downloaded.
type servedArchive struct {
	Link           string // where redirects led
	ETag, Modified string
	Settled        bool // whether any change will show in Modified
	Size           int64
	Tail           []byte
}

func describeArchive(d *download, content *io.SectionReader) (*servedArchive, error) {
	a := &servedArchive{Size: content.Size(), Tail: make([]byte, min(tailSize, content.Size()))}
	a.note(d)
	_, err := io.ReadFull(io.NewSectionReader(content, a.Size-int64(len(a.Tail)), tailSize), a.Tail)
	return a, err
}

// note takes what an answer says of the archive. A time is not settled within its own second, nor if it is so
// early that a build must have given it to all its outputs.
func (a *servedArchive) note(d *download) {
	a.Link, a.ETag, a.Modified = public(d.final), d.header.Get("ETag"), d.header.Get("Last-Modified")
	modified, noTime := http.ParseTime(a.Modified)
	now, _ := http.ParseTime(d.header.Get("Date"))
	a.Settled = noTime != nil || now.After(modified) && modified.Year() > 2000
}

// openArchive starts the download of the entry, or returns nil if that is still the known archive.
func (s *server) openArchive(ctx context.Context, known *servedArchive) (*download, error) {
	var conditions http.Header
	if known != nil && known.ETag != "" {
		conditions = http.Header{"If-None-Match": {known.ETag}}
	} else if known != nil && known.Modified != "" {
		conditions = http.Header{"If-Modified-Since": {known.Modified}}
	}
	d, err := s.askEntry(ctx, http.MethodGet, conditions)
	if err != nil || d.isWhole() {
		return d, err
	}
	_ = d.Close()
	switch {
	case d.status != http.StatusNotModified || public(d.final) != known.Link:
	case !known.Settled && path.Ext(s.entry.Path) == ".zip": // its end tells only of its last files
	case !known.Settled:
		if d, err = s.askEntry(ctx, http.MethodGet, http.Header{"Range": {fmt.Sprint("bytes=-", tailSize)}, "Accept-Encoding": {"identity"}}); err != nil {
			break
		} else if d.isWhole() {
			return d, nil
		}
		tail, _ := io.ReadAll(io.LimitReader(d, tailSize))
		if _ = d.Close(); bytes.Equal(tail, known.Tail) && strings.HasSuffix(d.header.Get("Content-Range"), fmt.Sprint("/", known.Size)) {
			known.note(d)
			return nil, nil
		}
	case known.ETag != "" || d.header.Get("Last-Modified") == known.Modified:
		return nil, nil
	default: // the server has said only that the file is no newer
		if d, err = s.askEntry(ctx, http.MethodHead, http.Header{"Accept-Encoding": {"identity"}}); err != nil {
			break
		}
		if _ = d.Close(); d.header.Get("Last-Modified") == known.Modified && d.size == known.Size {
			return nil, nil
		}
	}
	return s.askEntry(ctx, http.MethodGet, nil)
}

func (s *server) askEntry(ctx context.Context, method string, header http.Header) (*download, error) {
	d := &download{link: s.entry, file: path.Base(s.entry.Path), timeout: s.timeout, method: method, ask: header}
	if err := d.start(ctx, bundle.MaxArchiveSize, true); err != nil {
		return nil, fmt.Errorf("%s: %w", public(s.entry), err)
	}
	return d, nil
}
