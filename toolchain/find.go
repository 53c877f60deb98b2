package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
)

var (
	major       = strconv.Itoa(llvm.Major)
	debianLLVM  = "/usr/lib/llvm-" + major + "/bin"
	neededTools = []string{"clang", "opt", "llc", "llvm-mc", "ld.lld"}
	versionText = lazy.MustCompile(`clang version (\d+\.\d+\.\d+)`)
)

// trustLLVM checks nothing: a build system gives each action only the programs that it runs.
func trustLLVM(named string) *llvm.Tools {
	if named == "" {
		named = append(clangFolders(), debianLLVM)[0]
	}
	return &llvm.Tools{Dir: programFolder(named), Version: major}
}

// clangFolders lists where this machine has a clang, with the best first.
func clangFolders() (dirs []string) {
	for _, name := range []string{filepath.Join(debianLLVM, "clang"), "clang-" + major, "clang"} {
		path, err := exec.LookPath(name)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	return dirs
}

func programFolder(dir string) string {
	bin := filepath.Join(dir, "bin")
	if info, err := os.Stat(bin); err == nil && info.IsDir() {
		return bin
	}
	return dir
}

func findLLVM(named string, c *cache.Cache) (*llvm.Tools, error) {
	if named != "" {
		return checkLLVM(programFolder(named), c)
	}
	var firstErr error
	for _, dir := range clangFolders() {
		tools, err := checkLLVM(dir, c)
		if err == nil {
			return tools, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, cmp.Or(firstErr, llvmError("LLVM %s is not installed: no clang is in %s or on PATH", major, debianLLVM))
}

func checkLLVM(dir string, c *cache.Cache) (*llvm.Tools, error) {
	tools := &llvm.Tools{Dir: dir}
	clang, err := os.Stat(tools.Path("clang"))
	if err != nil {
		return nil, llvmError("LLVM %s is not in %s: clang is missing", major, dir)
	}
	// The answer is remembered for as long as the program stays the same file.
	ctx := context.Background()
	key := cache.Key(fmt.Append(nil, dir, " ", clang.Size(), clang.ModTime().UnixNano()))
	banner, err := c.Bytes(ctx, "llvm-version", key, func() ([]byte, error) {
		return tools.Filter(ctx, llvm.Command{Tool: "clang", Args: []string{"--version"}}, nil)
	})
	if err != nil {
		return nil, llvmError("cannot run %s: %v", tools.Path("clang"), err)
	}
	match := versionText.FindSubmatch(banner)
	if match == nil {
		return nil, llvmError("%s does not print a clang version", tools.Path("clang"))
	}
	tools.Version = string(match[1])
	if !strings.HasPrefix(tools.Version, major+".") {
		return nil, llvmError("%s holds LLVM %s, but version %s is needed", dir, tools.Version, major)
	}
	for _, tool := range neededTools {
		if _, err := os.Stat(tools.Path(tool)); err != nil {
			return nil, llvmError("LLVM %s in %s is incomplete: %s is missing", major, dir, tool)
		}
	}
	return tools, nil
}

func llvmError(format string, args ...any) error {
	return diag.Errorf(diag.Pos{}, format, args...).
		Note("on Debian: apt-get install clang-%[1]s lld-%[1]s llvm-%[1]s", major).
		Note("or set PNACL_LLVM to a folder that holds %s of LLVM %s", strings.Join(neededTools, ", "), major).
		Note("or use bin/pnacl of the SDK, which brings its own LLVM")
}
