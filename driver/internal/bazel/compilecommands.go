package bazel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cc"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// outsideWorkspace finds a path of the execroot that the workspace does not have, alone or after a flag.
var outsideWorkspace = lazy.MustCompile(`^(-I|-i[a-z]+|--?[a-z-]+=|@)?(external/|bazel-out/)`)

// WriteCompileCommands writes compile_commands.json at the top of the workspace. Its commands are clang's own, and
// start in the workspace, since each build lays out the execroot anew.
func (p *Plan) WriteCompileCommands(ctx context.Context, s *cli.Session, streams Streams) error {
	workspace, root := os.Getenv("BUILD_WORKSPACE_DIRECTORY"), resolved(p.root)
	end := strings.LastIndex(root, "/"+outputTree+"/")
	if workspace == "" || end < 0 {
		return errors.New("this target writes into the workspace, so start it with `bazel run`")
	}
	homes := map[string]string{"bazel-out/": root[:end], "external/": filepath.Join(root[:end], "../..")}
	locate := func(word string) string {
		if match := outsideWorkspace.FindStringSubmatch(word); match != nil {
			return match[1] + homes[match[2]] + "/" + word[len(match[1]):]
		}
		return word
	}
	// The session finds its toolchain through these, once.
	err := os.Chdir(workspace)
	for name, path := range p.Paths {
		err = errors.Join(err, os.Setenv(name, locate(path)))
	}
	if err != nil {
		return err
	}
	type entry struct {
		Directory string   `json:"directory"`
		File      string   `json:"file"`
		Arguments []string `json:"arguments"`
	}
	entries := []entry{}
	for _, words := range p.Compilations {
		var args []string
		for i, word := range words {
			if i > 0 && word != "-MD" && word != "-MF" && words[i-1] != "-MF" && !strings.HasPrefix(word, "-frandom-seed=") {
				args = append(args, locate(word))
			}
		}
		source, command, err := cc.ClangCommand(ctx, s, args, words[0] == "c++")
		if err != nil {
			return err
		} else if command != nil {
			entries = append(entries, entry{workspace, source, command})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.File, b.File) })
	text, err := json.MarshalIndent(entries, "", " ")
	if err != nil {
		return err
	}
	path := filepath.Join(workspace, "compile_commands.json")
	if err := s.WriteOutput(path, append(text, '\n'), cli.DataFile); err != nil {
		return err
	}
	_, err = fmt.Fprintf(streams.Out, "wrote %d commands to %s\n", len(entries), path)
	return err
}
