// Frontend compiles the tape language (brainfuck) to a portable executable. It shows all that a compiler written in
// Go needs: build a module with github.com/llir/llvm, and hand it to the linker.
//
//	go run ./examples/frontend examples/frontend/shout.b shout.pexe
//	echo hello | pnacl run shout.pexe
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/rules-pnacl/pnacl/linker"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: frontend SOURCE OUTPUT")
		os.Exit(2)
	}
	if err := build(context.Background(), os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func build(ctx context.Context, source, output string) error {
	text, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	module, err := compile(string(text))
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	pexe, err := linker.Link(ctx, linker.Config{Inputs: []linker.Input{{Name: source, Module: module}}, OptLevel: 2})
	if err != nil {
		return err
	}
	return os.WriteFile(output, pexe, 0o644)
}
