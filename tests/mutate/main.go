// Mutate measures how well a package's own tests cover its rules, by mutation testing. It takes out each refusal and
// each condition in turn, and lists those whose loss no test notices. It fails if a refusal is among them. A condition may
// be, since some follow from their neighbours.
//
//	go run ./tests/mutate FOLDER [FILE...]
//
// No file changes: all mutants go into one test binary, through an overlay, and the variable MUTANT picks one.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const chooser = `package %s
import ("os"; "strconv")
var mutant, _ = strconv.Atoi(os.Getenv("MUTANT"))
func unlessMutant(n int, err error) error { if n == mutant { return nil }; return err }
`

// cachedAssembler saves each mutant from running llvm-as on the same texts again.
const cachedAssembler = `package irtest
import ("crypto/sha256"; "fmt"; "os"; "testing")
func Assemble(t testing.TB, text string) []byte {
	path := fmt.Sprintf("%s/%x", os.Getenv("ASSEMBLED"), sha256.Sum256([]byte(text)))
	data, err := os.ReadFile(path)
	if err != nil {
		data = uncached(t, text)
		os.WriteFile(path, data, 0o666)
	}
	return data
}
`

func must[T any](v T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return v
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: mutate FOLDER [FILE...]")
	}
	if !run(os.Args[1], os.Args[2:]) {
		os.Exit(1)
	}
}

func run(dir string, only []string) bool {
	temp := must(os.MkdirTemp("", "mutate"))
	defer func() { _ = os.RemoveAll(temp) }()
	mutants, binary := build(dir, only, temp)
	passes := func(mutant int, flags ...string) bool {
		cmd := exec.Command(binary, append(flags, "-test.failfast", "-test.timeout=2m")...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), fmt.Sprint("MUTANT=", mutant), "ASSEMBLED="+temp)
		return cmd.Run() == nil
	}
	if !passes(0) {
		log.Print("the tests of ", dir, " fail as they are")
		return false
	}
	survives := make([]bool, len(mutants))
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i := range mutants {
		group.Go(func() error {
			survives[i] = passes(i+1, "-test.short") && passes(i+1)
			return nil
		})
	}
	must(0, group.Wait())

	all, caught := map[string]int{}, map[string]int{}
	for i, m := range mutants {
		all[m.kind]++
		if survives[i] {
			fmt.Printf("%v: the tests pass without the %s %s\n", m.at, m.kind, m.text)
		} else {
			caught[m.kind]++
		}
	}
	fmt.Printf("%s: the tests catch the loss of %d of %d refusals, and of %d of %d conditions\n",
		dir, caught[refusal], all[refusal], caught[condition], all[condition])
	return all[refusal] > 0 && caught[refusal] == all[refusal]
}

func build(dir string, only []string, temp string) (mutants []mutant, binary string) {
	overlay := map[string]string{}
	replace := func(path, text string) {
		overlay[path] = filepath.Join(temp, fmt.Sprint(len(overlay), ".go"))
		must(0, os.WriteFile(overlay[path], []byte(text), 0o666))
	}
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.go"))) {
		if !strings.HasSuffix(path, "_test.go") && (len(only) == 0 || slices.Contains(only, filepath.Base(path))) {
			replace(path, mutate(path, &mutants))
		}
	}
	replace(filepath.Join(dir, "mutant.go"), fmt.Sprintf(chooser, filepath.Base(dir)))
	const irtest = "internal/ir/irtest/"
	replace(irtest+"irtest.go", strings.Replace(string(must(os.ReadFile(irtest+"irtest.go"))), "func Assemble(", "func uncached(", 1))
	replace(irtest+"cached.go", cachedAssembler)

	list, binary := filepath.Join(temp, "overlay.json"), filepath.Join(temp, "test")
	must(0, os.WriteFile(list, must(json.Marshal(map[string]any{"Replace": overlay})), 0o666))
	cmd := exec.Command("go", "test", "-c", "-vet=off", "-overlay", list, "-o", binary, "./"+dir)
	cmd.Stderr = os.Stderr
	must(0, cmd.Run())
	return mutants, binary
}
