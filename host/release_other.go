//go:build race || !amd64

package host

import "sync/atomic"

func storeRelease(word *atomic.Uintptr, value uintptr) { word.Store(value) }
