//go:build !race

package host

import (
	"sync/atomic"
	"unsafe"
)

// storeRelease is all that a plain store is on this ISA. An atomic one would add a fence, and a fifth to the cost of a call.
func storeRelease(word *atomic.Uintptr, value uintptr) { *(*uintptr)(unsafe.Pointer(word)) = value }
