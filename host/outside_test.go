package host_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/host"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestStreams(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		start().want(0, "echo")
		start(host.WithStdin(strings.NewReader("x")), host.WithStdout(fullDisk{})).want(-int(syscall.ENOSPC), "echo")

		var stdout, stderr bytes.Buffer
		input := strings.Repeat("a line\n", 500)
		p := start(host.WithStdin(strings.NewReader(input)), host.WithStdout(&stdout), host.WithStderr(&stderr))
		p.want(len(input), "echo")
		p.want(int(syscall.EPIPE), "write_to_closed_pipe")
		if err := p.Close(); err != nil || stdout.String() != input+"goodbye" || stderr.String() != "3500 bytes" {
			t.Errorf("Close gave %v, after %d bytes and %q", err, stdout.Len(), &stderr)
		}
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestWriterIsLeftAloneAfterFailure(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		ctx, cancel := context.WithCancel(t.Context())
		var finished atomic.Bool
		p := start(host.WithStdin(strings.NewReader("a line\n")), host.WithStdout(writerFunc(func(data []byte) (int, error) {
			cancel()
			time.Sleep(20 * time.Millisecond)
			finished.Store(true)
			return len(data), nil
		})))
		begin := time.Now()
		if _, err := p.try(ctx, "echo"); !finished.Load() && time.Since(begin) < time.Second {
			t.Errorf("the call gave %v while its writer was at work", err)
		}
	})
}

func TestNoCallBeginsBesideTheDestructors(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		var p probe
		var late error
		p = start(host.WithStdout(writerFunc(func(data []byte) (int, error) {
			_, late = p.try(context.Background(), "add", 1, 2)
			return len(data), nil
		})))
		if err := p.Close(); err != nil || !errors.Is(late, host.ErrClosed) {
			t.Errorf("Close gave %v, and a call during it %v", err, late)
		}
	})
}

func TestLeakedDescriptorsLeaveTheHostSome(t *testing.T) {
	if strconv.IntSize == 32 {
		return // the library has a process of its own
	}
	module(t)
	var limit syscall.Rlimit
	if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit), syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 256, Max: limit.Max})); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) }()
	newProbe(t).want(int(syscall.ENFILE), "leak_descriptors")
	if _, err := os.ReadFile(os.DevNull); err != nil {
		t.Error(err)
	}
}

func TestFoldersAndVariables(t *testing.T) {
	t.Setenv("SECRET", "the host's")
	eachKind(t, func(t *testing.T, start maker) {
		dir, before := filepath.Join(t.TempDir(), "a:b=é"), must(os.Getwd())
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		start().want(int(syscall.ENOENT), "store", dir+"/file", "none")
		start(host.WithReadOnlyDir(dir)).want(int(syscall.EROFS), "store", dir+"/file", "read-only")
		p := start(host.WithDirAt(dir, "/data"), host.WithEnv("NAME", "old"), host.WithEnv("NAME", "new"))
		p.want(int(syscall.ENOENT), "store", "/data/../file", "above")
		p.want(0, "store", "/data/file", "granted")
		if text := must(os.ReadFile(dir + "/file")); string(text) != "granted" || must(os.Getwd()) != before {
			t.Errorf("the file holds %q, and the host is in %s", text, must(os.Getwd()))
		}
		p.want(0, "variable", "SECRET")
		p.want(0, "variable", "PNACL_DIRS")
		if text := must(host.At[byte](p.Instance, uint32(p.call("variable", "NAME"))).Text()); text != "new" {
			t.Errorf("the variable is %q", text)
		}
	})
}

// Each instance is to a lock what a process is in POSIX.
func TestLocks(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		grant := host.WithDirAt(t.TempDir(), "/data")
		one, two := start(grant), start(grant)
		one.want(0, "lock", "/data/file", syscall.F_RDLCK)
		one.want(0, "lock", "/data/file", syscall.F_WRLCK)
		two.call("unlock", "/data/file")
		two.want(int(syscall.EAGAIN), "lock", "/data/file", syscall.F_RDLCK)
		one.call("unlock", "/data/file")
		two.want(0, "lock", "/data/file", syscall.F_WRLCK)
		if err := two.Close(); err != nil {
			t.Error(err)
		}
		one.want(0, "lock", "/data/file", syscall.F_WRLCK)
	})
}

func TestMemoryLimit(t *testing.T) {
	eachKind(t, func(t *testing.T, start maker) {
		p := start(host.WithMemoryLimit(8 << 20))
		p.want(0, "allocate", 9<<20)
		if _, err := p.try(t.Context(), "sum", host.In(make([]byte, 9<<20)), 0); !errors.Is(err, host.ErrOutOfMemory) {
			t.Errorf("a copy past the limit gave %v", err)
		}
		if p.call("allocate", 4<<20) == 0 {
			t.Error("malloc failed below the limit")
		}
	})
}

func TestNewRefuses(t *testing.T) {
	for want, options := range map[string][]host.Option{
		"imports oracle":                       nil,
		"does not import":                      {oracle, host.WithImport("other", 0, nil)},
		"/nowhere: it does not exist":          {oracle, host.WithDir("/nowhere")},
		`cannot set the variable "PNACL_DIRS"`: {oracle, host.WithEnv("PNACL_DIRS", "/")},
	} {
		if _, err := module(t).New(t.Context(), options...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if !*insideOnly {
			if _, err := module(t).New(t.Context(), append(options, host.WithSeparateProcess())...); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("with a server: got %v, want %q", err, want)
			}
		}
	}
}
