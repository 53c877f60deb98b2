// Command guest stands in for the tools that a guest lacks, by the name that it is called by.
// Most are run outside, but 'pnacl run' only translates there.
package main

import (
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/rules-pnacl/pnacl/tests/kernels/relay"
)

// These are made by testdata/init, and by the test.
const port, driver, work = "/dev/relay", "/usr/libexec/pnacl", "/work"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal("guest: ", err)
	}
	return value
}

func main() {
	log.SetFlags(0)
	args := append([]string{filepath.Base(os.Args[0])}, os.Args[1:]...)
	switch {
	case args[0] == "script":
		os.Exit(script(args[1:]))
	case args[0] == "pnacl" && args[1] == "run" && !slices.Contains(args, "riscv32-ami"): // the simulator is the same anywhere
		run(args)
	}
	os.Exit(outside(args))
}

var translatorFlag = regexp.MustCompile(`^-O\d$`)

// run gives the real driver a nexe in place of the pexe.
func run(args []string) {
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasSuffix(arg, ".pexe") }); i >= 0 {
		nexe := filepath.Join(must(os.MkdirTemp(must(os.Readlink(work)), "")), strings.TrimSuffix(filepath.Base(args[i]), ".pexe")+".nexe")
		translate := []string{"pnacl", "translate", "-o", nexe, args[i]}
		if j := slices.IndexFunc(args[:i], translatorFlag.MatchString); j >= 0 {
			translate = append(translate, args[j])
		}
		if status := outside(translate); status != 0 {
			os.Exit(status)
		}
		args[i] = nexe
	}
	must(0, syscall.Exec(driver, args, os.Environ()))
}

func outside(args []string) (status int) {
	request := relay.Request{Args: args, Env: os.Environ(), Dir: must(os.Getwd()), Files: relay.Files{}}
	if args[0] == "llvm-as" || slices.Contains(args, "-") {
		request.Stdin = must(io.ReadAll(os.Stdin))
	}
	top := must(os.Readlink(work)) + "/"
	for _, path := range append([]string{request.Dir}, args...) {
		if !strings.HasPrefix(path, top) {
			continue
		}
		request.Files[filepath.Dir(path)] = relay.File{Mode: fs.ModeDir}
		if err := request.Files.Read(path); !errors.Is(err, fs.ErrNotExist) {
			must(0, err)
		}
	}

	// The port takes one user at a time.
	lock := flock.New(filepath.Join(top, "relay.lock"))
	must(0, lock.Lock())
	channel := must(os.OpenFile(port, os.O_RDWR, 0))
	var reply relay.Reply
	must(0, gob.NewEncoder(channel).Encode(request))
	must(0, gob.NewDecoder(channel).Decode(&reply))
	must(0, errors.Join(channel.Close(), lock.Close(), reply.Files.Write()))
	must(os.Stdout.Write(reply.Stdout))
	must(os.Stderr.Write(reply.Stderr))
	return reply.Status
}
