// Command wasmtime runs a workload in Wasmtime, for `make bench`. The module is compiled in a step of its own, as a pexe is.
//
//	wasmtime MODULE -o COMPILED
//	wasmtime COMPILED SCALE
package main

import (
	"fmt"
	"os"

	"github.com/bytecodealliance/wasmtime-go/v48"

	"github.com/rules-pnacl/pnacl/tests/bench/peers/contest"
)

func main() {
	engine := wasmtime.NewEngine()
	if os.Args[2] == "-o" {
		module := contest.Must(wasmtime.NewModuleFromFile(engine, os.Args[1]))
		contest.Check(os.WriteFile(os.Args[3], contest.Must(module.Serialize()), 0o644))
		return
	}
	store, linker := wasmtime.NewStore(engine), wasmtime.NewLinker(engine)
	store.SetWasi(wasmtime.NewWasiConfig())
	contest.Check(linker.DefineWasi())
	instance := contest.Must(linker.Instantiate(store, contest.Must(wasmtime.NewModuleDeserializeFile(engine, os.Args[1]))))
	contest.Must(instance.GetFunc(store, "_initialize").Call(store))
	fmt.Println(uint32(contest.Must(instance.GetFunc(store, "work").Call(store, int32(contest.Count()))).(int32)))
}
