package launch

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// A download is the content of one file, as it arrives.
type download struct {
	link    *url.URL
	file    string
	timeout time.Duration
	method  string      // GET, if empty
	ask     http.Header // may ask for less than the whole file

	status int
	header http.Header
	io.Reader
	final *url.URL // where redirects led
	size  int64    // or -1
	stop  func()
}

func (d *download) Close() error {
	d.stop()
	return nil
}

// isWhole reports whether the answer is to be taken for the file, and not for a part of it or for news of it.
func (d *download) isWhole() bool {
	return d.ask == nil || d.method != http.MethodHead && d.status != http.StatusNotModified && d.status != http.StatusPartialContent
}

var queryInText = lazy.MustCompile(`\?[^\s"]*|//[^\s"/]*@`)

// start sends the request, and reads enough of the answer to know that it is the file.
func (d *download) start(ctx context.Context, limit int64, refusePage bool) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(d.timeout, func() {
		cancel(outage{fmt.Errorf("the server has stalled for %v; --network-timeout sets that limit", d.timeout)})
	})
	d.stop = func() { // the cancellation closes the body
		watchdog.Stop()
		cancel(nil)
	}
	defer func() {
		if err != nil {
			d.stop()
		}
	}()
	request := (&http.Request{Method: cmp.Or(d.method, http.MethodGet), URL: d.link, Header: http.Header{}}).WithContext(ctx)
	request.Header.Set("Accept-Encoding", "gzip") // asked for by hand, so that decode sees the bytes as they were sent
	if !strings.HasPrefix(d.file, bundle.DataFolder+"/") {
		request.Header.Set("Cache-Control", "no-cache") // or a proxy may mix the files of two releases
	}
	maps.Copy(request.Header, d.ask)
	response, err := httpClient.Do(request)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil { // which may quote the address of a redirect
		return outage{errors.New(queryInText.ReplaceAllString(errors.Unwrap(err).Error(), ""))}
	}
	d.status, d.header, d.final, d.size = response.StatusCode, response.Header, response.Request.URL, response.ContentLength
	if !d.isWhole() {
		d.Reader = response.Body
		return nil
	}
	if err := checkStatus(d.status); err != nil {
		return err
	}
	const slack = 1 << 20 // for a small file's encoding, or a page in its place
	content := bufio.NewReader(&transfer{ctx: ctx, body: response.Body, limit: limit + limit/8 + slack, progress: func() { watchdog.Reset(d.timeout) }})
	if content, err = d.decode(content, response.Header); err != nil {
		return err
	}
	start, err := content.Peek(512)
	if err != nil && err != io.EOF {
		return err
	}
	if refusePage && isPage(d.file, start, response.Header) {
		return missing("with a web page, not with the file")
	}
	d.Reader = content
	return bundle.CheckLimit(d.size, limit)
}

// isPage goes by the content, since servers give files of unknown kinds any type.
func isPage(file string, start []byte, header http.Header) bool {
	start = bytes.TrimLeft(start, "\ufeff \t\r\n")
	if path.Ext(file) == ".minisig" && strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "text/html") {
		return !bytes.HasPrefix(start, []byte("untrusted comment:"))
	}
	return bytes.HasPrefix(start, []byte("<"))
}

// decode undoes the Content-Encoding.
func (d *download) decode(content *bufio.Reader, header http.Header) (*bufio.Reader, error) {
	codings := strings.Split(strings.ToLower(strings.Join(header.Values("Content-Encoding"), ",")), ",")
	for _, coding := range slices.Backward(codings) {
		switch coding = strings.TrimSpace(coding); coding {
		case "br", "zstd", "deflate", "compress":
			return nil, fmt.Errorf("the server sends it with Content-Encoding: %s, though only gzip was asked for", coding)
		case "gzip", "x-gzip":
			start, err := content.Peek(content.Size())
			if err != nil && err != io.EOF {
				return nil, err
			}
			if !isEncoded(d.file, start) {
				continue
			}
			decoded, err := gzip.NewReader(content)
			if err != nil {
				return nil, err
			}
			content, d.size = bufio.NewReader(decoded), -1
		}
	}
	return content, nil
}

var gzipMagic = []byte{0x1f, 0x8b}

// isEncoded reports whether a body that is labelled gzip has a layer to undo. Servers also
// put that label on a file that is gzip by nature, and then send it as it is.
func isEncoded(file string, start []byte) bool {
	decoded, err := gzip.NewReader(bytes.NewReader(start))
	if err != nil || !slices.Contains([]string{".gz", ".tgz", ".svgz"}, strings.ToLower(path.Ext(file))) {
		return err == nil
	}
	inner, _ := io.ReadAll(io.LimitReader(decoded, 512))
	return bytes.HasPrefix(inner, gzipMagic) || bytes.HasPrefix(bytes.ToLower(bytes.TrimSpace(inner)), []byte("<!doctype html"))
}

// A transfer is the body of a response. It reports progress for each block, so that a trickle counts as a stall.
type transfer struct {
	ctx             context.Context
	body            io.Reader
	received, limit int64
	progress        func()
}

func (t *transfer) Read(p []byte) (int, error) {
	const block = 4 << 10
	n, err := t.body.Read(p)
	if (t.received+int64(n))/block > t.received/block {
		t.progress()
	}
	t.received += int64(n)
	switch {
	case err == nil:
		err = bundle.CheckLimit(t.received, t.limit)
	case err == io.EOF:
	case t.ctx.Err() != nil:
		err = context.Cause(t.ctx)
	default:
		err = outage{fmt.Errorf("the download was cut after %d bytes: %w", t.received, err)}
	}
	return n, err
}
