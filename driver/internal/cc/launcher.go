package cc

import (
	"os"
	"path/filepath"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

// launcher names no path, so that a program is the same wherever it is built. A build folder says how its programs
// start in a pnacl-launch.sh, which counts only if it is the user's own.
const launcher = bitcode.LauncherStart + `pnacl_dir=$(CDPATH= cd -P -- "${0%/*}/" 2>&- && pwd)
while [ -n "$pnacl_dir" ]; do
	pnacl_file=$pnacl_dir/pnacl-launch.sh
	if [ -O "$pnacl_file" ] && [ ! -h "$pnacl_file" ]; then . "$pnacl_file"; fi
	pnacl_dir=${pnacl_dir%/*}
done
exec "${` + cli.LauncherVariable + `:-pnacl}" launch -- "$0" "$@"
` + "\x00"

// wantsLauncher reports whether the pexe is to start by its path. A name such as app.pexe asks for plain bitcode.
func (l *linkLine) wantsLauncher() bool {
	suffix := filepath.Ext(l.output)
	return (l.launcher || os.Getenv(cli.LauncherVariable) != "") && l.isProgram() &&
		l.arch == "" && suffix != ".pexe" && suffix != ".bc" && !cli.IsStream(l.output)
}
