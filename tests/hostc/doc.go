// Package hostc tests `pnacl bind --lang c` as its users meet it: native compilers build programs in C and C++ with its
// headers and archives, and those run here or under qemu.
package hostc
