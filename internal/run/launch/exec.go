// Package launch finds, fetches or translates the nexe that this machine should run, and starts it.
package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/endpoint"
	"github.com/rules-pnacl/pnacl/internal/base/sdk"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// dataMount is where a program finds its bundle's data files.
const dataMount = "/data"

// Program is a nexe that is ready to start.
type Program struct {
	Name    string // argv[0]
	Target  *isa.Target
	Nexe    []byte
	Path    string // of the nexe, if the user named one
	DataDir string

	TracePath string // where the simulator writes the leakage trace, if anywhere

	vouchedFor bool   // it may run even if it is of version 1, and so cannot be validated
	start      *start // if Prepare has validated the nexe already
}

// Grants is what a program may use. It gets nothing else, whatever PNACL_DIRS and its kin say.
type Grants struct {
	Dirs, ReadOnlyDirs []string // HOST, or HOST=GUEST
	Connect, Listen    []string // HOST:PORT
	Env                []string // NAME, NAME=VALUE, or * for all
	MaxMemory          uint64   // in bytes; 0 for no limit
	Timeout            time.Duration
}

// Exec replaces this process with the program, which so gets its streams and
// signals, and gives it its exit status. It returns only if that fails.
func (p *Program) Exec(args []string, grants Grants) error {
	env, err := p.Environment(grants)
	if err != nil {
		return err
	}
	if err := p.enterData(grants); err != nil {
		return err
	}
	return p.execWith(args, env)
}

func (p *Program) execWith(args, env []string) error {
	if p.Target.Simulated {
		return p.simulate(args, env)
	} else if p.TracePath != "" {
		return diag.Errorf(diag.Pos{}, "--trace needs the simulator, which runs riscv32-ami and not %s", p.Target.Label()).
			Note("'pnacl leaks' compares traces on every ISA")
	} else if p.Target.IsWasm() {
		return p.runInEngine(args, env)
	}
	path, closeCopy, err := p.executable()
	if err != nil {
		return err
	}
	defer closeCopy()
	if p.Target.RunsHere() {
		// An x86-64 kernel may be built without x86-32.
		if err := syscall.Exec(path, slices.Concat([]string{p.Name}, args), env); !errors.Is(err, syscall.ENOEXEC) {
			return fmt.Errorf("cannot start %s: %w", p.Name, err)
		}
	}
	qemu, err := p.Qemu()
	if err != nil {
		return err
	}
	return fmt.Errorf("cannot start %s: %w", qemu, syscall.Exec(qemu, slices.Concat([]string{qemu, "--", path}, args), env))
}

// Qemu finds the qemu-user for the program's ISA.
func (p *Program) Qemu() (string, error) {
	qemu, err := sdk.Qemu(p.Target.Qemu)
	if err != nil {
		return "", diag.Errorf(diag.Pos{}, "this needs %s, to emulate %s", p.Target.Qemu, p.Target.Label()).
			Note("install the package qemu-user")
	}
	return qemu, nil
}

// Environment returns the variables that tell the nexe's runtime about the grants.
func (p *Program) Environment(g Grants) ([]string, error) {
	env, err := passedVariables(g.Env)
	if err != nil {
		return nil, err
	}
	writable, err := grantList(g.Dirs)
	if err != nil {
		return nil, err
	}
	readOnly, err := grantList(g.ReadOnlyDirs)
	if err != nil {
		return nil, err
	}
	if p.DataDir != "" {
		readOnly = append(readOnly, escape(p.DataDir)+"="+dataMount)
	}
	set := func(name, value string) {
		if value != "" && value != "0" {
			env = append(env, name+"="+value)
		}
	}
	env = append(env, "PNACL_ARGV0="+p.Name, "PNACL_DIRS="+strings.Join(writable, ":"),
		"PNACL_READONLY_DIRS="+strings.Join(readOnly, ":"), "PNACL_ENV=*")
	for _, network := range []struct {
		setting string
		grants  []string
	}{{"PNACL_CONNECT", g.Connect}, {"PNACL_LISTEN", g.Listen}} {
		addresses, err := endpoint.Resolve(context.Background(), network.grants)
		if err != nil {
			return nil, err
		}
		set(network.setting, addresses)
	}
	for _, name := range []string{"ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS"} {
		if !slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) { // as by --env
			set("PNACL_"+name, os.Getenv(name))
		}
	}
	set("PNACL_MEMORY_LIMIT", strconv.FormatUint(g.MaxMemory, 10))
	set("PNACL_TIME_LIMIT", strconv.FormatFloat(g.Timeout.Seconds(), 'f', -1, 64))
	return env, nil
}

var escape = strings.NewReplacer(`\`, `\\`, ":", `\:`, "=", `\=`).Replace

// settings are the variables that the runtime reads for itself.
var settings = []string{
	"PNACL_ARGV0", "PNACL_DIRS", "PNACL_READONLY_DIRS", "PNACL_CONNECT", "PNACL_LISTEN", "PNACL_ENV", "PNACL_MEMORY_LIMIT", "PNACL_TIME_LIMIT",
	"PNACL_SAMPLE_PIPE",
}

// passedVariables returns the requested variables, sorted.
func passedVariables(requests []string) (env []string, err error) {
	values := map[string]string{}
	for _, request := range requests {
		name, value, found := strings.Cut(request, "=")
		if !found {
			value, found = os.LookupEnv(name)
		}
		switch {
		case request == "*":
			for _, entry := range os.Environ() {
				name, value, _ := strings.Cut(entry, "=")
				if _, given := values[name]; !given {
					values[name] = value
				}
			}
		case name == "" || slices.Contains(settings, name):
			return nil, fmt.Errorf("--env %s: a program cannot be given a variable named %q", request, name)
		case found:
			values[name] = value
		}
	}
	for name, value := range values {
		if !slices.Contains(settings, name) {
			env = append(env, name+"="+value)
		}
	}
	slices.Sort(env)
	return env, nil
}

func grantList(grants []string) ([]string, error) {
	var list []string
	for _, grant := range grants {
		host, guest := splitGrant(grant)
		if info, err := os.Stat(host); err != nil {
			return nil, fmt.Errorf("cannot grant %s: %w", host, errors.Unwrap(err))
		} else if !info.IsDir() {
			return nil, fmt.Errorf("cannot grant %s: it is not a folder; grant the folder that holds it", host)
		}
		if guest == "" {
			list = append(list, escape(host))
			continue
		}
		host, err := absolute(host) // the program may start in another folder
		if err != nil {
			return nil, err
		}
		list = append(list, escape(host)+"="+escape(guest))
	}
	return list, nil
}

// splitGrant reads HOST or HOST=GUEST.
func splitGrant(grant string) (host, guest string) {
	if _, err := os.Stat(grant); err != nil && strings.Contains(grant, "=/") {
		i := strings.LastIndex(grant, "=/")
		return grant[:i], grant[i+1:]
	}
	return grant, ""
}
