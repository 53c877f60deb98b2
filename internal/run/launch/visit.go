package launch

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// A visit is one attempt to get a program from a URL. It keeps the files that have no hash to be
// cached by: the manifest, its signatures, an .nmf. An offline visit replays the last one that ended in a program.
type visit struct {
	*server
	client  *Client
	history history
	offline bool
	files   map[string][]byte
	absent  map[string]error

	admitted bool // whether the history has a say, as it has not for a pexe that the user names
	accepted bool // whether it has let a bundle through
	release  *release
}

func (c *Client) fromURL(ctx context.Context, link string) (*Program, error) {
	entry, err := parseEntry(link)
	if err != nil {
		return nil, err
	}
	v := c.newVisit(entry)
	program, err := c.fromServer(ctx, v)
	if err != nil {
		v.recordAwaited(ctx)
	}
	if v.mayPass(err) && ctx.Err() == nil {
		v, program, err = v.fallBack(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	if err := v.finish(ctx, program.Name); err != nil {
		return nil, err
	}
	return program, nil
}

func parseLink(link string) (*url.URL, error) {
	entry, err := url.Parse(link)
	if err != nil {
		return nil, fmt.Errorf("%s is no valid URL; write other characters than letters and digits in its parts as %%XX", Describe(link))
	}
	entry.Fragment, entry.RawFragment, entry.RawQuery = "", "", strings.ReplaceAll(entry.RawQuery, " ", "%20")
	if entry.Path == "" {
		entry.Path = "/"
	}
	return entry, nil
}

// parseEntry returns the URL of the first file to ask for.
func parseEntry(link string) (*url.URL, error) {
	entry, err := parseLink(link)
	if err != nil {
		return nil, err
	}
	_, file := path.Split(entry.Path)
	extension := path.Ext(file)
	if extension == ".nexe" {
		return nil, fmt.Errorf("%s is a lone nexe; run its bundle's %s, or download it and name the file", public(entry), bundle.ManifestName)
	}
	if file != bundle.ManifestName && extension != ".nmf" && extension != ".pexe" && !bundle.IsArchive(file) {
		entry = entry.JoinPath(bundle.ManifestName)
	}
	return entry, nil
}

// newVisit gives all ways to name one bundle the same history. A query does not count, since tokens change.
func (c *Client) newVisit(entry *url.URL) *visit {
	place := path.Clean(entry.Path)
	if !bundle.IsArchive(place) {
		place, _ = path.Split(place)
	}
	return &visit{
		server: &server{entry: entry, timeout: c.Timeout}, client: c, history: historyOf(c.HistoryDir, origin(entry)+place),
		files: map[string][]byte{}, absent: map[string]error{},
	}
}

// Read asks the server for each file once.
func (v *visit) Read(ctx context.Context, path string, limit int64) ([]byte, error) {
	if data, ok := v.files[path]; ok {
		return data, nil
	} else if err := v.absent[path]; err != nil {
		return nil, err
	} else if v.offline {
		return nil, fmt.Errorf("%s is not in the cache: %w", v.Locate(path), fs.ErrNotExist)
	}
	data, err := v.server.Read(ctx, path, limit)
	if err != nil {
		v.absent[path] = err
		return nil, err
	}
	v.files[path] = data
	return data, nil
}

// admit refuses a bundle that would be a step back. A nil b stands for a lone .nmf, and a nil v for a local file.
func (v *visit) admit(ctx context.Context, b *bundle.Bundle) error {
	if v == nil {
		return nil
	}
	last, err := v.lastRelease()
	if err != nil {
		return err
	}
	if v.admitted = true; b != nil {
		keys := v.client.Trust.Keys
		if last != nil && !v.client.Trust.Required {
			keys = last.keysAfter(keys)
		}
		if v.release, err = releaseOf(ctx, b, keys); err != nil {
			return err
		}
		if err := v.checkWhole(ctx, b); err != nil {
			return err
		}
	}
	err = v.follow(last)
	v.accepted = err == nil && b != nil
	return err
}

func (v *visit) lastRelease() (*release, error) {
	if v.client.Forget {
		return nil, nil
	}
	return v.history.last()
}

func (v *visit) follow(last *release) error {
	return v.release.follow(last, public(v.entry), v.client.Trust.Required)
}

// finish records a visit that ended in the named program.
func (v *visit) finish(ctx context.Context, name string) error {
	if v.admitted {
		unlock, err := v.history.lock(ctx)
		if err == nil {
			defer unlock()
			last, refusal := v.lastRelease() // another run may have moved on
			if refusal == nil {
				refusal = v.follow(last)
			}
			if refusal != nil {
				return refusal
			}
			err = v.history.store(v.release)
		}
		if err != nil && v.release != nil {
			v.client.Warnf("pnacl: warning: cannot record that %v ran, so an older release would not be refused: %v", v.release, err)
		}
	}
	if v.release != nil && v.release.Awaited != "" && !v.offline {
		v.client.Warnf("pnacl: warning: %s has offered the signed version %s, but now offers %v\n"+
			"  the server may be holding the update back; if the publisher withdrew it, run once with --forget", public(v.entry), v.release.Awaited, v.release)
	}
	if err := v.remember(ctx); err != nil {
		v.client.Warnf("pnacl: warning: %s will not run with the server down: %v", name, err)
	}
	return nil
}

const visitKind = "visit"

func (v *visit) key() string { return cache.Key([]byte("visit 1"), []byte(v.entry.String())) }

// last returns the files of the last visit, which are stored as a tar archive.
func (v *visit) last() map[string][]byte {
	files := map[string][]byte{}
	stored, _ := v.client.Cache.Get(visitKind, v.key())
	archive := tar.NewReader(bytes.NewReader(stored))
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		files[header.Name], _ = io.ReadAll(archive)
	}
	return files
}

// remember stores the visit, unless the last one holds all that it saw, and nothing that it missed.
func (v *visit) remember(ctx context.Context) error {
	last, news := v.last(), false
	for path, data := range v.files {
		news = news || !bytes.Equal(last[path], data)
	}
	for path := range v.absent {
		news = news || last[path] != nil
	}
	if !news {
		return nil
	}
	var stored bytes.Buffer
	archive := tar.NewWriter(&stored)
	for _, path := range slices.Sorted(maps.Keys(v.files)) {
		if err := archive.WriteHeader(&tar.Header{Name: path, Size: int64(len(v.files[path]))}); err != nil {
			return err
		}
		if _, err := archive.Write(v.files[path]); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return v.client.Cache.Put(ctx, visitKind, v.key(), stored.Bytes())
}
