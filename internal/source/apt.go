package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// suite is the Debian release whose source versions are pinned.
const suite = "bookworm"

var errNoDebian = errors.New("apt has no sources for Debian " + suite)

// aptSource downloads a source package's archives into dir. It keeps a private list of deb-src
// sources, made from the machine's own mirrors, so it needs no root and changes nothing in /etc.
func aptSource(ctx context.Context, pkg, dir string) error {
	out, err := exec.CommandContext(ctx, "apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main",
		"Label: Debian", "Codename: "+suite, "Identifier: Packages").Output()
	if err != nil || len(out) == 0 {
		return errNoDebian
	}
	state, err := filepath.Abs(filepath.Join(dir, "apt"))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(state, "lists", "partial"), 0o755); err != nil {
		return err
	}
	sources := slices.Compact(slices.Sorted(strings.Lines(string(out))))
	list := filepath.Join(state, "sources.list")
	if err := os.WriteFile(list, []byte(strings.Join(sources, "")), 0o644); err != nil {
		return err
	}
	private := []string{"-qq",
		"-o", "Dir::Etc::sourcelist=" + list, "-o", "Dir::Etc::sourceparts=-",
		"-o", "Dir::State::lists=" + filepath.Join(state, "lists"), "-o", "Dir::Cache=" + state,
	}
	for _, args := range [][]string{{"update"}, {"source", "--download-only", "--only-source", "--tar-only", pkg}} {
		cmd := exec.CommandContext(ctx, "apt-get", slices.Concat(private, args)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("apt-get %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(string(out)))
		}
	}
	return nil
}
