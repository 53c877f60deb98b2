package translator_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rules-pnacl/pnacl/linker"
	"github.com/rules-pnacl/pnacl/toolchain"
	"github.com/rules-pnacl/pnacl/translator"
)

// A program is linked once, and then translated for each ISA that it should run on.
func Example() {
	ctx := context.Background()
	program := linker.Input{Name: "empty.ll", Data: []byte(`
target triple = "` + toolchain.Triple + `"
define void @_start() { ret void }
define void @__pnacl_thread_main(ptr %argument) { ret void }`)}
	pexe, err := linker.Link(ctx, linker.Config{Inputs: []linker.Input{program}, NoLibc: true})
	if err != nil {
		log.Fatal(err)
	}

	info, err := translator.Verify(pexe)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("a library:", info.Library)

	nexe, err := translator.Translate(ctx, pexe, translator.Config{Arch: "x86-64", OptLevel: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", nexe[:4])
	// Output:
	// a library: false
	// "\x7fELF"
}
