// Package sanitizers holds the reports of -fsanitize=address and -fsanitize=undefined to those of a native clang.
//
// The small programs in testdata are linked into a few large ones, which pick one by their argument. With -all, each is
// also built alone, and they run at -O2 and on every ISA too.
package sanitizers
