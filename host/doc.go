// Package host runs a C or C++ library in a sandbox, in the calling process and without cgo.
//
// Most programs use it through a package that `pnacl bind --lang go` wrote:
//
//	z, err := zlib.New(ctx, host.WithMemoryLimit(64<<20))
//	defer z.Close()
//	sum, err := z.Adler32(ctx, 1, host.In(data), uint32(len(data)))
//
// A [Module] is a library's machine code, and an [Instance] is one copy of its memory. An instance sees nothing of the
// outside but what an [Option] gives it. Nothing that it returns is trusted: a pointer is a [Ptr], and every access
// through one is checked. When the library traps, exits or is cancelled, the call returns an [*Error], and the instance
// refuses all further calls. The host and its other instances go on.
//
// All methods are safe for concurrent use. Calls that overlap run on different threads of the library, as they would in C.
package host
