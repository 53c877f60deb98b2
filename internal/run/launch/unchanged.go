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
	"time"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// tailSize is how much of an archive's end is compared. In a .tar.gz, that has a checksum of the whole.
const tailSize = 256

// believedFor is how long a server's word is taken for an archive whose end cannot be compared. It may give all files one time.
const believedFor = 24 * time.Hour

// A servedArchive is what a client knows of the archive that it last downloaded.
type servedArchive struct {
	Link           string // where redirects led
	ETag, Modified string
	Settled        bool      // whether any change will show in Modified
	Ranges         bool      // whether the server offers to send a part
	Seen           time.Time // the server's date when it last sent the archive or its end
	Size           int64
	Tail           []byte
}

func describeArchive(d *download, content *io.SectionReader) (*servedArchive, error) {
	a := &servedArchive{Size: content.Size(), Tail: make([]byte, min(tailSize, content.Size()))}
	a.Ranges = d.header.Get("Accept-Ranges") == "bytes"
	a.note(d)
	_, err := io.ReadFull(io.NewSectionReader(content, a.Size-int64(len(a.Tail)), tailSize), a.Tail)
	return a, err
}

// note takes what an answer says of the archive. A time is not settled within its own second, nor if it is so
// early that a build must have given it to all its outputs.
func (a *servedArchive) note(d *download) {
	a.Link, a.ETag, a.Modified = public(d.final), d.header.Get("ETag"), d.header.Get("Last-Modified")
	modified, noTime := http.ParseTime(a.Modified)
	a.Seen, _ = http.ParseTime(d.header.Get("Date"))
	a.Settled = noTime != nil || a.Seen.After(modified) && modified.Year() > 2000
}

// believes reports whether d, which says that the archive has not changed, is enough. A tag may be made of the time too.
func (a *servedArchive) believes(d *download) bool {
	now, _ := http.ParseTime(d.header.Get("Date"))
	return a.Settled && now.Sub(a.Seen).Abs() < believedFor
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
	isZip := path.Ext(s.entry.Path) == ".zip" // its end tells only of its last files
	switch {
	case d.status != http.StatusNotModified || public(d.final) != known.Link:
	case isZip && !known.believes(d):
	case !isZip && (known.Ranges || !known.believes(d)):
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
