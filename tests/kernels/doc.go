// Package kernels boots Debian's kernels under qemu-system, and runs other packages' tests there, unchanged.
// Unlike qemu-user, such a kernel has seccomp, Landlock, a vDSO, and its own page size and signal frames.
//
//	go test -tags=large -timeout=0 -v ./tests/kernels -run Kernels/arm64-16k/security -only Network
//
// The guest has busybox, the driver, the tests and their data, and no network. Its compilers are stand-ins, from
// the folder guest, that have this machine do the work. What each guest printed stays in build/kernels.
package kernels
