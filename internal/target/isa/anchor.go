package isa

import "fmt"

// lowImageBase is where the image lies on a 32-bit ISA.
const lowImageBase = 0x5000_0000

// anchorSandbox puts the ELF header at the sandbox's start and all else above its end. qemu then
// keeps its own stack and tables out of the range between, which the runtime maps over.
// It must follow any other --image-base.
var anchorSandbox = []string{"--image-base=0x10000", fmt.Sprintf("-Ttext=%#x", lowImageBase+0x1000)}
