//go:build ignore

// Squeeze compresses its standard input with zlib in a sandbox, and then with a library that has a bug.
//
// The script beside it writes the two packages that it imports, and builds it in a module of its own.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"example.com/squeeze/broken"
	"example.com/squeeze/zlib"
	"github.com/rules-pnacl/pnacl/host"
)

// A compressor is an instance of either library. Both were bound from zlib.h, so they have the same methods.
type compressor interface {
	CompressBound(ctx context.Context, size uint32) (uint32, error)
	Compress(ctx context.Context, to host.Arg[byte], room host.Arg[uint32], from host.Arg[byte], size uint32) (int32, error)
}

func compress(ctx context.Context, library compressor, text []byte) ([]byte, error) {
	size, err := library.CompressBound(ctx, uint32(len(text)))
	if err != nil {
		return nil, err
	}
	// What a library returns may be anything, so check a size before you use it.
	if int64(size) > 2*int64(len(text))+64 {
		return nil, fmt.Errorf("the library asks for %d bytes", size)
	}
	packed := make([]byte, size)
	status, err := library.Compress(ctx, host.InOut(packed), host.Var(&size), host.In(text), uint32(len(text)))
	if err != nil {
		return nil, err
	}
	if status != zlib.Z_OK || size > uint32(len(packed)) {
		return nil, fmt.Errorf("compress gave the status %d and %d bytes", status, size)
	}
	return packed[:size], nil
}

func main() {
	ctx := context.Background()
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	good, err := zlib.New(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer good.Close()
	bad, err := broken.New(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer bad.Close()

	try := func(name string, library compressor) {
		if packed, err := compress(ctx, library, text); err != nil {
			fmt.Printf("%s: %v\n", name, err) // a *host.Error prints its backtrace too
		} else {
			fmt.Printf("%s: %d bytes became %d\n", name, len(text), len(packed))
		}
	}
	try("zlib", good)
	try("broken", bad)
	try("zlib again", good)
}
