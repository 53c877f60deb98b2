package main

import (
	"context"
	"fmt"
	"os"
	"unsafe"

	"github.com/rules-pnacl/pnacl/host"

	"example.com/app/must"
	"example.com/app/zlib/zlib"
)

var (
	ctx = context.Background()
	z   = must.Get(zlib.New(ctx, host.WithDirAt(os.Args[1], "/data")))
)

func crc(data []byte) uint32 { return must.Get(z.Crc32(ctx, 0, host.In(data), uint32(len(data)))) }

// drain gives a stream all of its input, and takes the output in chunks.
func drain(stream host.Ptr[zlib.ZStream], step func(context.Context, host.Arg[zlib.ZStream], int32) (int32, error), flush int32, in []byte) (status int32, out []byte) {
	const size = 1000
	chunk, s := must.Get(host.Alloc[byte](ctx, z, size)), must.Get(stream.Load())
	s.NextIn, s.AvailIn = must.Get(host.Copy(ctx, z, in)).Ref(), uint32(len(in))
	for status == zlib.Z_OK {
		s.NextOut, s.AvailOut = chunk.Ref(), size
		must.Succeed(stream.Store(s))
		status = must.Get(step(ctx, stream, flush))
		s = must.Get(stream.Load())
		out = append(out, must.Get(chunk.Slice(int(size-s.AvailOut)))...)
	}
	return status, out
}

func main() {
	text, state := make([]byte, 300000), uint32(1)
	for i := range text {
		state = state*1664525 + 1013904223
		text[i] = byte('a' + int(state>>24)%(1+i%13))
	}
	version := must.Get(z.ZlibVersion(ctx))
	fmt.Printf("%s %x %x\n", must.Get(version.Text()), must.Get(z.Adler32(ctx, 1, host.In(text), uint32(len(text)))), crc(text))

	for level := int32(0); level <= 9; level += 3 {
		packed, back := make([]byte, 2*len(text)), make([]byte, len(text))
		size, backSize := uint32(len(packed)), uint32(len(back))
		status := must.Get(z.Compress2(ctx, host.InOut(packed), host.Var(&size), host.In(text), uint32(len(text)), level))
		fmt.Printf("level %d: %d %d %x", level, status, size, crc(packed[:size]))
		status = must.Get(z.Uncompress(ctx, host.InOut(back), host.Var(&backSize), host.In(packed[:size]), size))
		fmt.Printf(" %d %x\n", status, crc(back[:backSize]))
	}

	file := must.Get(z.Gzopen(ctx, host.String("/data/text.gz"), host.String("wb")))
	fmt.Println("gzprintf:", must.Get(z.Gzprintf(ctx, file, host.String("%s %d %lld %.3f\n"), "words", -7, int64(1)<<40, 2.5)))
	must.Get(z.Gzclose(ctx, file))
	file = must.Get(z.Gzopen(ctx, host.String("/data/text.gz"), host.String("rb")))
	line := make([]byte, 100)
	fmt.Printf("gzread: %s", line[:must.Get(z.Gzread(ctx, file, host.InOut(line), 100))])

	const streamSize = int32(unsafe.Sizeof(zlib.ZStream{}))
	stream := must.Get(host.Alloc[zlib.ZStream](ctx, z, 1))
	must.Get(z.DeflateInit2(ctx, stream, 6, zlib.Z_DEFLATED, 31, 8, zlib.Z_DEFAULT_STRATEGY, version, streamSize))
	status, packed := drain(stream, z.Deflate, zlib.Z_FINISH, text)
	fmt.Printf("stream: %d %d %x\n", status, len(packed), crc(packed))

	packed[len(packed)-6] ^= 1
	stream = must.Get(host.Alloc[zlib.ZStream](ctx, z, 1))
	must.Get(z.InflateInit2(ctx, stream, 31, version, streamSize))
	status, _ = drain(stream, z.Inflate, zlib.Z_NO_FLUSH, packed)
	fmt.Println("damaged:", status, must.Get(must.Get(stream.Load()).Msg.In(z).Text()))
	must.Succeed(z.Close())
}
