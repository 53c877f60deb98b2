package tests

import (
	"os"
	"os/exec"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// The module is committed to a repository of its own, and installed by its
// import path, for which git is given a local URL. That is gone before the driver runs.
const installScript = `
mkdir repository bin
(cd "$ROOT" && go list -deps -f '{{if .Module}}{{if .Module.Main}}{{.Dir}}{{end}}{{end}}' ./cmd/pnacl |
	sed "s|^$PWD/||; s|/.*||" | sort -u | tar -c -T - go.mod go.sum) | tar -x -C repository
git -C repository init -q -b main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm Snapshot
git config --file gitconfig "url.file://$PWD/repository.insteadOf" "https://$MODULE"

GIT_CONFIG_GLOBAL=$PWD/gitconfig GIT_ALLOW_PROTOCOL=file GOPRIVATE=$MODULE GONOSUMDB='*' GOBIN=$PWD/bin CGO_ENABLED=0 \
	GOPROXY=file://$(go env GOMODCACHE)/cache/download GOMODCACHE=$PWD/modules \
	go install -modcacherw -trimpath "$MODULE/cmd/pnacl@main"
rm -rf repository modules

echo 'int puts(const char *); int main(void) { puts("installed"); }' >main.c
bin/pnacl cc main.c -o main.pexe
bin/pnacl run main.pexe
`

func TestGoInstall(t *testing.T) {
	testenv.Long(t)
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", installScript)
	cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
	cmd.Env = append(os.Environ(), "ROOT="+testenv.Root(t), "MODULE=github.com/rules-pnacl/pnacl", "PNACL_DISTDIR="+testenv.DistDir(t))
	if output, err := cmd.Output(); err != nil || string(output) != "installed\n" {
		t.Fatalf("printed %q: %v", output, err)
	}
}
