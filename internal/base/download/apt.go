package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// defaultSuite is the Debian release that has most of the pinned sources.
const defaultSuite = "bookworm"

// aptGet downloads the archive into dir. It keeps a private list of sources, made from
// the machine's own mirrors, so it needs no root and changes nothing in /etc. apt checks the
// suite's signature against the machine's keys, as it always does.
func (a Archive) aptGet(ctx context.Context, dir string) error {
	kind := "deb-src"
	if a.Arch != "" {
		kind = "deb [arch=" + a.Arch + " target=Packages]"
	}
	out, err := exec.CommandContext(ctx, "apt-get", "indextargets",
		"--format", kind+" $(REPO_URI) "+cmp.Or(a.Suite, defaultSuite)+" main", "Label: Debian", "Identifier: Packages").Output()
	if err != nil || len(out) == 0 {
		return errors.New("apt knows no mirror of Debian")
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
	apt := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "apt-get", slices.Concat(private, args)...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("apt-get %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(string(out)))
		}
		return string(out), nil
	}
	if _, err := apt("update"); err != nil {
		return err
	}
	if a.Arch != "" {
		_, err := apt("-o", "APT::Architecture="+a.Arch, "-o", "Dir::State::status="+os.DevNull, "download", a.Debian)
		return err
	}
	if _, err = apt("source", "--download-only", "--only-source", "--tar-only", a.Debian); err == nil {
		return nil
	}
	// Debian drops a revision when it uploads the next, which often has the same archive.
	latest, _, _ := strings.Cut(a.Debian, "=")
	if files, _ := apt("source", "--print-uris", "--only-source", "--tar-only", latest); strings.Contains(files, a.SHA256) {
		_, err = apt("source", "--download-only", "--only-source", "--tar-only", latest)
	}
	return err
}
