package llvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The limits on one jailed run.
const (
	memoryVariable, defaultMegabytes = "PNACL_LLVM_MEMORY_MB", 4096
	timeVariable, defaultSeconds     = "PNACL_LLVM_SECONDS", 600
)

// systemFiles is what the dynamic loader may need to start a tool.
var systemFiles = []string{"/usr", "/lib", "/lib32", "/lib64", "/bin", "/nix/store", "/etc/ld.so.cache"}

func limitFrom(variable string, standard uint64) (uint64, error) {
	text := cmp.Or(os.Getenv(variable), strconv.FormatUint(standard, 10))
	limit, err := strconv.ParseUint(text, 10, 28)
	if err != nil || limit == 0 {
		return 0, fmt.Errorf("%s is %q; it must be a positive whole number", variable, text)
	}
	return limit, nil
}

// CheckMemory refuses work that is known to need more bytes than a jailed run may have.
func CheckMemory(bytes uint64) error {
	megabytes, err := limitFrom(memoryVariable, defaultMegabytes)
	if err == nil && bytes > megabytes<<20 {
		return needsMemory(megabytes)
	}
	return err
}

func needsMemory(megabytes uint64) error {
	return fmt.Errorf("it needs more than %d MB of memory; set %s to allow more", megabytes, memoryVariable)
}

// runJailed runs cmd under limits on memory and time, with the rights given and those that it needs to start.
func runJailed(ctx context.Context, cmd *exec.Cmd, rights []right, messages fmt.Stringer) error {
	megabytes, badMemory := limitFrom(memoryVariable, defaultMegabytes)
	seconds, badTime := limitFrom(timeVariable, defaultSeconds)
	if err := errors.Join(badMemory, badTime); err != nil {
		return err
	}
	libraryPath := os.Getenv("LD_LIBRARY_PATH")
	cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraryPath, "LLVM_DISABLE_SYMBOLIZATION=1", "LLVM_DISABLE_CRASH_REPORT=1")
	rights = slices.Concat(rights, reading(systemFiles), reading(filepath.SplitList(libraryPath)))

	done := make(chan error)
	go func() {
		// Landlock binds a thread and its children for good. This one ends with the goroutine.
		runtime.LockOSThread()
		err := restrictThread(rights)
		if err == nil {
			err = runLimited(cmd, megabytes, seconds)
		}
		done <- err
	}()
	err := <-done
	if err != nil && ctx.Err() == nil && ranOutOfMemory(messages.String()) {
		return needsMemory(megabytes)
	}
	return err
}

// ranOutOfMemory knows the last words of LLVM, of C++ and of Go.
func ranOutOfMemory(messages string) bool {
	return slices.ContainsFunc([]string{
		"LLVM ERROR: out of memory", "std::bad_alloc",
		"fatal error: out of memory", "runtime: out of memory", "runtime: cannot allocate memory",
		"SIGSEGV: segmentation violation\nPC=", // the collector does not check its own allocations
	}, func(words string) bool { return strings.Contains(messages, words) })
}

// installationOf lists the folders of a program and of its libraries, before and after following links.
func installationOf(program string) (folders []string) {
	target, _ := filepath.EvalSymlinks(program)
	for _, path := range []string{program, cmp.Or(target, program)} {
		bin := filepath.Dir(path)
		folders = append(folders, bin, filepath.Join(bin, "../lib"), filepath.Join(bin, "../lib64"))
	}
	return folders
}

// runLimited limits CPU time, which a busy machine does not use up. The clock is a
// distant backstop for a tool that waits.
func runLimited(cmd *exec.Cmd, megabytes, seconds uint64) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	for resource, limit := range map[int]uint64{
		unix.RLIMIT_DATA: megabytes << 20, unix.RLIMIT_FSIZE: megabytes << 20, unix.RLIMIT_CPU: seconds, unix.RLIMIT_CORE: 0,
		// Go reserves addresses before it maps them, so the limit on data stops it only at the allocation after the one too many.
		unix.RLIMIT_AS: 2*megabytes<<20 + 2<<30,
	} {
		// This fails only if the tool has ended, or a lower limit is in force.
		_ = unix.Prlimit(cmd.Process.Pid, resource, &unix.Rlimit{Cur: limit, Max: limit}, nil)
	}
	allowed := time.Duration(seconds) * time.Second
	backstop := time.AfterFunc(20*allowed, func() { _ = cmd.Process.Kill() })
	err := cmd.Wait()
	waited := !backstop.Stop()
	// The kernel's count is coarser than the one it reports.
	if state := cmd.ProcessState; err != nil && (waited || state != nil && state.UserTime()+state.SystemTime() > allowed*3/4 && !state.Exited()) {
		return fmt.Errorf("it needs more than %d s of CPU time; set %s to allow more", seconds, timeVariable)
	}
	return err
}
