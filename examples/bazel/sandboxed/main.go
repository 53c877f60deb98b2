//go:build ignore

// This program calls the package that //sandboxed:zlib_go writes.
package main

import (
	"context"
	"fmt"
	"log"

	"example.com/app/zlib"
	"github.com/rules-pnacl/pnacl/host"
)

func main() {
	ctx := context.Background()
	z, err := zlib.New(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer z.Close()
	sum, err := z.Adler32(ctx, 1, host.String("Wikipedia"), 9)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("adler32:", sum)
}
