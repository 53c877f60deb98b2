package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// A server is a bundle.Source on the web.
type server struct {
	entry   *url.URL // what the user named
	timeout time.Duration
	// moved holds where redirects took the entry and the manifest, the latest first. Other files lie beside
	// those, or else beside the entry: some hosts send each file to an address of its own.
	moved []*url.URL
	query string // that a lone .nmf gives its pexe
}

// An outage is a failure that says nothing about the bundle.
type outage struct{ error }

// A missing is an answer that means that there is no such file.
type missing string

func (m missing) Error() string { return "the server answers " + string(m) }
func (missing) Unwrap() error   { return fs.ErrNotExist }

var errDowngrade = errors.New("the server redirects from https to http")

var httpClient = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	last := via[len(via)-1].URL
	if last.Scheme == "https" && next.URL.Scheme != "https" {
		return errDowngrade
	} else if len(via) > maxRedirects {
		return fmt.Errorf("the server redirects more than %d times", maxRedirects)
	}
	next.Header.Del("Referer") // it would show the query to the next server
	if next.URL.User == nil && origin(next.URL) == origin(last) {
		next.URL.User = last.User
	}
	return nil
}}

// origin spells a link's scheme, host and port in one way.
func origin(link *url.URL) string {
	port := link.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[link.Scheme]
	}
	return link.Scheme + "://" + net.JoinHostPort(strings.TrimSuffix(strings.ToLower(link.Hostname()), "."), port)
}

// public spells a link without its user and its query, which may hold secrets.
func public(link *url.URL) string {
	return (&url.URL{Scheme: link.Scheme, Host: link.Host, Path: link.Path, RawPath: link.RawPath}).String()
}

func (s *server) isEntry(file string) bool { return file == path.Base(s.entry.Path) }

// links lists where to look for a file. A query goes only to the origin that it came with.
func (s *server) links(file string) (links []*url.URL) {
	if s.isEntry(file) {
		return []*url.URL{s.entry}
	}
	for _, base := range slices.Concat(s.moved, []*url.URL{s.entry}) {
		link := base.ResolveReference(&url.URL{Path: file, RawQuery: cmp.Or(s.query, base.RawQuery)})
		if link.RawQuery == "" && origin(link) == origin(s.entry) {
			link.RawQuery = s.entry.RawQuery
		}
		if !slices.ContainsFunc(links, func(other *url.URL) bool { return other.String() == link.String() }) {
			links = append(links, link)
		}
	}
	return links
}

func (s *server) Locate(file string) string { return public(s.links(file)[0]) }

// Read takes a web page for a missing file: many hosts answer so, and no file that is read whole is one.
func (s *server) Read(ctx context.Context, file string, limit int64) ([]byte, error) {
	d, err := s.find(ctx, file, limit, true)
	if err != nil {
		return nil, err
	}
	defer func() { _ = d.Close() }()
	data, err := bundle.ReadAtMost(d, d.size, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", public(d.link), err)
	}
	if (s.isEntry(file) || file == bundle.ManifestName) && d.final.String() != d.link.String() {
		s.moved = slices.Insert(s.moved, 0, d.final)
	}
	return data, nil
}

func (s *server) Open(ctx context.Context, file string, limit int64) (io.ReadCloser, error) {
	d, err := s.find(ctx, file, limit, s.isEntry(file))
	if err != nil {
		return nil, err
	}
	return d, nil
}

// find starts the download from the first place that has the file.
func (s *server) find(ctx context.Context, file string, limit int64, refusePage bool) (*download, error) {
	var failure error
	for _, link := range s.links(file) {
		d := &download{link: link, file: file, timeout: s.timeout}
		err := d.start(ctx, limit, refusePage)
		if err == nil {
			return d, nil
		}
		err = fmt.Errorf("%s: %w", public(link), err)
		if _, down := errors.AsType[outage](err); down || ctx.Err() != nil {
			return nil, err
		}
		// A file is missing if any place says so. A store may well call a borrowed query a bad request.
		if !errors.Is(failure, fs.ErrNotExist) {
			failure = err
		}
	}
	return nil, failure
}

// checkStatus sorts the answers that bring no file.
func checkStatus(code int) error {
	status := fmt.Sprint(code, " ", http.StatusText(code))
	switch {
	case code == http.StatusOK || code == http.StatusNonAuthoritativeInfo:
		return nil
	case code == http.StatusNotFound || code == http.StatusGone || code == http.StatusForbidden: // object stores answer 403
		return missing(status)
	case code >= http.StatusInternalServerError || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code == http.StatusTooEarly:
		return outage{errors.New("the server answers " + status)}
	}
	return errors.New("the server answers " + status)
}
