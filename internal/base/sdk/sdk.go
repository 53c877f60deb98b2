// Package sdk finds the tools and libraries that lie beside the driver in an unpacked SDK. scripts/sdk writes that folder.
package sdk

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// root is "" unless this program is the SDK's bin/pnacl, or was started by a symbolic link to it.
var root = sync.OnceValue(func() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	top := filepath.Dir(filepath.Dir(self))
	if _, err := os.Stat(filepath.Join(top, "pnacl-sdk.txt")); err != nil {
		return ""
	}
	return top
})

// Dir returns the SDK's folder llvm, qemu, sysroot, libcxx or npm. It is "" outside an SDK.
func Dir(part string) string {
	if root() == "" {
		return ""
	}
	return filepath.Join(root(), part)
}

// Qemu returns the path of an emulator, such as qemu-arm: the SDK's own, or outside an SDK the one on PATH.
func Qemu(name string) (string, error) {
	if dir := Dir("qemu"); dir != "" {
		name = filepath.Join(dir, "bin", name)
	}
	return exec.LookPath(name)
}
