package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/endpoint"
)

// An Option gives an instance something of the outside, or limits it. Without any, it has an empty standard input,
// its output is discarded, and it sees no file, no network and no variable.
type Option func(*config)

type config struct {
	stdin           io.Reader
	writers         [3]io.Writer
	dirs, readOnly  []string
	connect, listen []string
	variables       []string
	memoryLimit     int64
	separateProcess bool
	imports         map[string]hostFunction
	err             error
}

// WithStdin makes r the library's standard input.
func WithStdin(r io.Reader) Option { return func(c *config) { c.stdin = r } }

// WithStdout makes w the library's standard output. What C's stdio has buffered comes out at Close at the latest.
func WithStdout(w io.Writer) Option { return func(c *config) { c.writers[1] = w } }

// WithStderr makes w the library's standard error.
func WithStderr(w io.Writer) Option { return func(c *config) { c.writers[2] = w } }

// WithDir lets the library read and change a directory, under the host's own path.
func WithDir(dir string) Option { return WithDirAt(dir, "") }

// WithDirAt is WithDir, with the directory shown at another absolute path.
func WithDirAt(dir, at string) Option {
	return func(c *config) { c.dirs = append(c.dirs, c.grant(dir, at)) }
}

// WithReadOnlyDir lets the library read a directory, under the host's own path.
func WithReadOnlyDir(dir string) Option { return WithReadOnlyDirAt(dir, "") }

// WithReadOnlyDirAt is WithReadOnlyDir, with the directory shown at another absolute path.
func WithReadOnlyDirAt(dir, at string) Option {
	return func(c *config) { c.readOnly = append(c.readOnly, c.grant(dir, at)) }
}

var escapeSeparators = strings.NewReplacer(`\`, `\\`, ":", `\:`, "=", `\=`)

func (c *config) grant(dir, at string) string {
	if dir == "" || strings.Contains(dir+at, "\x00") {
		c.err = errors.Join(c.err, fmt.Errorf("pnacl: cannot grant the directory %q", dir))
	}
	return escapeSeparators.Replace(dir) + "=" + escapeSeparators.Replace(at)
}

// WithConnect lets the library reach HOST:PORT by TCP and UDP. HOST is a name, an IP address or *, and PORT a number or *.
// New looks a name up, and the library's getaddrinfo then gives those addresses.
func WithConnect(address string) Option {
	return func(c *config) { c.connect = append(c.connect, address) }
}

// WithListen lets the library serve TCP and UDP at ADDRESS:PORT, written as for WithConnect. Port 0 is one that the kernel chooses.
func WithListen(address string) Option {
	return func(c *config) { c.listen = append(c.listen, address) }
}

// WithEnv gives the library an environment variable.
func WithEnv(name, value string) Option {
	return func(c *config) {
		if name == "" || strings.HasPrefix(name, "PNACL_") || strings.Contains(name, "=") || strings.Contains(name+value, "\x00") {
			c.err = errors.Join(c.err, fmt.Errorf("pnacl: cannot set the variable %q: a name has no = and does not start with PNACL_, and nothing has a NUL", name))
		}
		for i, old := range c.variables {
			if strings.HasPrefix(old, name+"=") {
				c.variables[i] = name + "=" + value
				return
			}
		}
		c.variables = append(c.variables, name+"="+value)
	}
}

// WithMemoryLimit bounds the library's variables, heap and mappings, in bytes. Past it, malloc returns null. The default is 1 GiB.
func WithMemoryLimit(bytes int64) Option {
	return func(c *config) {
		if c.memoryLimit = min(bytes, 1<<39); bytes <= 0 {
			c.err = errors.Join(c.err, fmt.Errorf("pnacl: the memory limit is %d, and must be positive", bytes))
		}
	}
}

// WithSeparateProcess runs the library in a process of its own, which shares only the library's memory with the host.
// That keeps the host's secrets from side channels, and adds the kernel's confinement. Calls take microseconds.
// It is always so on a 32-bit host.
func WithSeparateProcess() Option { return func(c *config) { c.separateProcess = true } }

// WithImport supplies a function that the library imports by name. A generated package has typed forms of it.
func WithImport(name string, signature Signature, f Func) Option {
	return func(c *config) {
		if c.imports == nil {
			c.imports = map[string]hostFunction{}
		}
		c.imports[name] = hostFunction{signature, f}
	}
}

// settings are the variables that a nexe would be started with.
func (c *config) settings(ctx context.Context) ([]byte, error) {
	connect, connectErr := endpoint.Resolve(ctx, c.connect)
	listen, listenErr := endpoint.Resolve(ctx, c.listen)
	if err := errors.Join(connectErr, listenErr); err != nil {
		return nil, fmt.Errorf("pnacl: %w", err)
	}
	text := []byte("PNACL_ENV=*\x00")
	add := func(name, value string) {
		if value != "" {
			text = append(append(append(text, name...), value...), 0)
		}
	}
	add("PNACL_DIRS=", strings.Join(c.dirs, ":"))
	add("PNACL_READONLY_DIRS=", strings.Join(c.readOnly, ":"))
	add("PNACL_CONNECT=", connect)
	add("PNACL_LISTEN=", listen)
	if c.memoryLimit > 0 {
		add("PNACL_MEMORY_LIMIT=", fmt.Sprint(c.memoryLimit))
	}
	for _, variable := range c.variables {
		add("", variable)
	}
	return text, nil
}
