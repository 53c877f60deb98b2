package bundle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// launcherFolder holds the scripts that start a bundle's programs without pnacl.
const launcherFolder = "bin"

// SplitByISA writes an archive for each ISA of b, which is at path, into the folder out.Path. Each is a bundle too, with
// launchers, and is named NAME-ISA and then suffix.
func (b *Bundle) SplitByISA(ctx context.Context, path, suffix string, out Output) error {
	out.source = home(path)
	dir := out.Path
	if isWithin(dir, out.source) {
		return fmt.Errorf("%s lies in the bundle %s; choose another folder", dir, out.source)
	}
	archiveFor := func(arch string) string { return filepath.Join(dir, b.Name+"-"+arch+suffix) }
	var arches []string
	for _, n := range b.MachineCode() {
		if resolved(archiveFor(n.Arch)) == resolved(out.source) {
			return fmt.Errorf("the archive for %s would replace the bundle %s; choose another folder", n.Arch, out.source)
		}
		if !slices.Contains(arches, n.Arch) {
			arches = append(arches, n.Arch)
		}
	}
	if len(arches) == 0 {
		return fmt.Errorf("%s holds no machine code; add some with pnacl bundle --add-arch", path)
	}
	for _, f := range b.Files() { // so that damage leaves no archives of some ISAs
		if err := b.Copy(ctx, io.Discard, f); err != nil {
			return err
		}
	}
	for _, arch := range arches {
		out.Path = archiveFor(arch)
		if err := out.write(ctx, func(s stage) ([]byte, error) { return s.copyISA(ctx, b, arch) }); err != nil {
			return err
		}
	}
	if lost := out.lostSignatures(ctx, b); lost != "" {
		out.Logf("pnacl: warning: each archive has a manifest of its own, which is not signed by the key %s; give --sign", lost)
	}
	return nil
}

// copyISA stages what one ISA needs of b, and returns the manifest's text.
func (s stage) copyISA(ctx context.Context, b *Bundle, arch string) ([]byte, error) {
	m := *b.Manifest
	m.Programs, m.Libraries = slices.Clone(m.Programs), slices.Clone(m.Libraries)
	if arch != plainWasm.Name {
		m.Web = nil
	}
	for _, e := range m.entries() {
		e.Nexes, e.Launcher = slices.DeleteFunc(slices.Clone(e.Nexes), func(n Nexe) bool { return n.Arch != arch }), nil
	}
	if err := s.copyFrom(ctx, &Bundle{Manifest: &m, Source: b.Source}); err != nil {
		return nil, err
	}
	for i := range m.Programs {
		p := &m.Programs[i]
		if err := s.putNMF(p, m.Optimization); err != nil {
			return nil, err
		}
		if len(p.Nexes) == 0 {
			continue
		}
		first := p.Nexes[0] // the one that asks least of the CPU
		if target, err := first.target(); err == nil && (target.Simulated || target.IsWasm()) {
			continue
		}
		launcher, err := s.put(path.Join(launcherFolder, p.Name), launcherText(p.Name, first.Path, len(m.Data) > 0))
		if err != nil {
			return nil, err
		}
		m.Format, p.Launcher = secondFormat, &launcher
	}
	return m.marshal()
}

// The program never sees a variable whose name starts with PNACL_, so those of the script replace none of the user's.
const (
	launcherStart = `#!/bin/sh
# Starts the program without pnacl. PNACL_DIRS and its kin grant it more.
PNACL_top=$(readlink -f -- "$0") || exit 125
PNACL_top=${PNACL_top%/*/*}
`
	launcherData = `# It starts among its data, unless a grant may be meant for the user's relative paths.
PNACL_start=$PNACL_top/data
set -f
IFS=:
for PNACL_grant in $PNACL_DIRS $PNACL_READONLY_DIRS; do
	case $PNACL_grant in '' | /*=/*) ;; *) PNACL_start=. ;; esac
done
cd "$PNACL_start" || exit 125
PNACL_data=$(printf '%s/data\n' "$PNACL_top" | LC_ALL=C sed 's/[\\:=]/\\&/g')
export PNACL_READONLY_DIRS="${PNACL_READONLY_DIRS:+$PNACL_READONLY_DIRS:}$PNACL_data=/data"
`
)

func launcherText(name, nexe string, hasData bool) []byte {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	text := launcherStart
	if hasData {
		text += launcherData
	}
	return []byte(text + "export PNACL_ARGV0=" + quote(name) + "\n" + `exec "$PNACL_top"/` + quote(nexe) + ` "$@"` + "\n")
}

// checkLauncher keeps a bundle whose nexes are proven from running other commands before them.
func (p *Program) checkLauncher(text []byte, hasData bool) error {
	if slices.ContainsFunc(p.Nexes, func(n Nexe) bool { return bytes.Equal(text, launcherText(p.Name, n.Path, hasData)) }) {
		return nil
	}
	return errors.New("it is not the script that this pnacl would write; read it before you run it")
}
