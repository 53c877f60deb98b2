//go:build large

package kernels

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/tests/kernels/relay"
)

// A server runs compilers for a guest.
type server struct {
	kernel
	work  string
	tools map[string]string
}

func newServer(t *testing.T, k kernel, work string) *server {
	s := &server{k, work, map[string]string{"pnacl": testenv.Driver(t)}}
	for _, name := range outsideTools {
		if s.tools[name] == "" {
			s.tools[name] = testenv.Tool(t, name)
		}
	}
	return s
}

func (s *server) serve(ctx context.Context, channel io.ReadWriter) error {
	for {
		var request relay.Request
		if err := gob.NewDecoder(channel).Decode(&request); err != nil {
			return err
		}
		reply, err := s.answer(ctx, request)
		if err != nil {
			return fmt.Errorf("%q: %w", request.Args, err)
		}
		if err := gob.NewEncoder(channel).Encode(reply); err != nil {
			return err
		}
	}
}

func (s *server) answer(ctx context.Context, request relay.Request) (*relay.Reply, error) {
	if err := os.RemoveAll(s.work); err != nil {
		return nil, err
	}
	if err := os.Mkdir(s.work, 0o700); err != nil {
		return nil, err
	}
	if err := request.Files.Write(); err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, s.tools[request.Args[0]], s.crossArguments(request.Args)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = request.Dir, bytes.NewReader(request.Stdin), &stdout, &stderr
	cmd.Env = append(os.Environ(), slices.DeleteFunc(request.Env, func(variable string) bool { // the others name the guest's folders
		return !strings.HasPrefix(variable, "GOARCH=") && !strings.HasPrefix(variable, "CGO_ENABLED=")
	})...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		return nil, err
	}
	files := relay.Files{}
	err := files.Read(s.work)
	maps.DeleteFunc(files, func(path string, file relay.File) bool {
		before, sent := request.Files[path]
		return sent && bytes.Equal(before.Data, file.Data)
	})
	return &relay.Reply{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Status: cmd.ProcessState.ExitCode(), Files: files}, err
}

// crossArguments makes a tool build for the guest, where it would have built for its own machine.
func (s *server) crossArguments(words []string) []string {
	tool, args := words[0], words[1:]
	arch := slices.Index(args, "--arch")
	switch {
	case tool == "clang":
		return append([]string{"--target=" + s.triple, "-static", "-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64"}, args...)
	case tool == "pnacl" && arch >= 0 && args[arch+1] == "host":
		args[arch+1] = s.arch
	case tool == "pnacl" && arch < 0 && args[0] == "translate":
		return append(args, "--arch", s.arch)
	}
	return args
}
