// Command libraryhost runs a program that was linked as a library, and ends as its nexe would. So the tests of
// programs serve for the embedded runtime too.
//
//	libraryhost inside|separate MODULE [ARGUMENT...]
//
// It takes a nexe's settings from the environment. CANARY, in an argument or a variable, stands for the address of a word of its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/rules-pnacl/pnacl/host"
)

// It lies in the lowest 4 GiB, which is where an access that missed the sandbox's base would land.
var canary = [8]byte([]byte("PNcanary"))

func withCanary(text string) string {
	return strings.ReplaceAll(text, "CANARY", fmt.Sprintf("%#016x", uintptr(unsafe.Pointer(&canary))))
}

func main() {
	status, err := run()
	if e, ok := errors.AsType[*host.Error](err); ok {
		status = statusOf(e)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 126
	}
	if string(canary[:]) != "PNcanary" {
		fmt.Fprintln(os.Stderr, "the host's own memory was overwritten")
		status = 126
	}
	os.Exit(status)
}

func statusOf(e *host.Error) int {
	switch {
	case e.Cause == host.Exited:
		return e.Status
	case e.Cause == host.Signalled:
		return 128 + e.Status
	case e.Cause == host.Refused:
		return 125
	case errors.Is(e, context.DeadlineExceeded):
		return 124
	}
	fmt.Fprintf(os.Stderr, "pnacl: %s, in function %s\n", e.Message, append(e.Backtrace, "?")[0])
	return 134
}

var grantPattern = regexp.MustCompile(`((?:[^:=\\]|\\.)+)(?:=((?:[^:\\]|\\.)*))?`)

func options() []host.Option {
	all := []host.Option{host.WithStdin(os.Stdin), host.WithStdout(os.Stdout), host.WithStderr(os.Stderr)}
	if os.Args[1] == "separate" {
		all = append(all, host.WithSeparateProcess())
	}
	for name, grant := range map[string]func(string, string) host.Option{"PNACL_DIRS": host.WithDirAt, "PNACL_READONLY_DIRS": host.WithReadOnlyDirAt} {
		for _, entry := range grantPattern.FindAllStringSubmatch(os.Getenv(name), -1) {
			all = append(all, grant(entry[1], strings.ReplaceAll(entry[2], `\`, "")))
		}
	}
	for name, grant := range map[string]func(string) host.Option{"PNACL_CONNECT": host.WithConnect, "PNACL_LISTEN": host.WithListen} {
		for address := range strings.FieldsSeq(strings.ReplaceAll(os.Getenv(name), ",", " ")) {
			all = append(all, grant(address))
		}
	}
	wanted := strings.Split(os.Getenv("PNACL_ENV"), ":")
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); !strings.HasPrefix(name, "PNACL_") && (slices.Contains(wanted, name) || wanted[0] == "*") {
			all = append(all, host.WithEnv(name, withCanary(value)))
		}
	}
	if megabytes, err := strconv.Atoi(strings.TrimSuffix(os.Getenv("PNACL_MEMORY_LIMIT"), "M")); err == nil {
		all = append(all, host.WithMemoryLimit(int64(megabytes)<<20))
	}
	return all
}

func run() (int, error) {
	ctx := context.Background()
	if limit, err := time.ParseDuration(os.Getenv("PNACL_TIME_LIMIT") + "s"); err == nil {
		limited, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		ctx = limited
	}
	data, err := os.ReadFile(os.Args[2])
	if err != nil {
		return 0, err
	}
	module, err := host.Load(data)
	if err != nil {
		return 0, err
	}
	in, err := module.New(context.Background(), options()...)
	if err != nil {
		return 0, err
	}
	entry, err := module.Export("library_main")
	if err != nil { // all its work was in starting
		return 0, nil
	}
	var argv []host.Ref[byte]
	for _, arg := range os.Args[2:] {
		text, err := host.CopyString(context.Background(), in, withCanary(arg))
		if err != nil {
			return 0, err
		}
		argv = append(argv, text.Ref())
	}
	status, err := in.Call(ctx, entry, host.SignatureOf(host.I32, host.I32, host.I32), host.Bits(uint64(len(argv))), host.Pass(host.In(append(argv, 0))))
	if errors.Is(err, context.DeadlineExceeded) {
		return 124, nil
	}
	return int(int32(status)), errors.Join(err, in.Close())
}
