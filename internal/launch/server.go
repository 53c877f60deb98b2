package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"time"

	"github.com/rules-pnacl/pnacl/internal/bundle"
)

// A server is a bundle.Source on the web.
type server struct {
	entry   *url.URL // what the user named; other files lie beside it
	timeout time.Duration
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
	if via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errDowngrade
	} else if len(via) == maxRedirects {
		return fmt.Errorf("the server redirects more than %d times", maxRedirects)
	}
	return nil
}}

func (s *server) url(path string) *url.URL {
	link := s.entry.ResolveReference(&url.URL{Path: path})
	if link.Path == s.entry.Path {
		return s.entry
	}
	return link
}

func (s *server) Locate(path string) string { return s.url(path).Redacted() }

func (s *server) Read(ctx context.Context, path string, limit int64) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(s.timeout, func() {
		cancel(outage{fmt.Errorf("the server has stalled for %v; --network-timeout sets that limit", s.timeout)})
	})
	defer watchdog.Stop()
	data, err := s.get(ctx, path, limit, func() { watchdog.Reset(s.timeout) })
	if err == nil {
		return data, nil
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return nil, fmt.Errorf("%s: %w", s.Locate(path), err)
}

func (s *server) get(ctx context.Context, path string, limit int64, progress func()) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url(path).String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, outage{errors.Unwrap(err)}
	}
	defer func() { _ = response.Body.Close() }()
	status := fmt.Sprint(response.StatusCode, " ", http.StatusText(response.StatusCode))
	switch code := response.StatusCode; {
	case code == http.StatusNotFound || code == http.StatusGone || code == http.StatusForbidden: // object stores answer 403
		return nil, missing(status)
	case code >= http.StatusInternalServerError:
		return nil, outage{errors.New("the server answers " + status)}
	case code != http.StatusOK:
		return nil, errors.New("the server answers " + status)
	}
	return bundle.ReadAtMost(&download{body: response.Body, progress: progress}, response.ContentLength, limit)
}

// A download reports progress for each block, so that a trickle counts as a stall.
type download struct {
	body     io.Reader
	received int
	progress func()
}

func (d *download) Read(p []byte) (int, error) {
	const block = 4 << 10
	n, err := d.body.Read(p)
	if (d.received+n)/block > d.received/block {
		d.progress()
	}
	d.received += n
	if err != nil && err != io.EOF {
		err = fmt.Errorf("the download was cut after %d bytes: %w", d.received, err)
	}
	return n, err
}
