// Package sanitizers holds the reports of -fsanitize=address and -fsanitize=undefined to those of a native clang.
//
// The small programs in testdata are linked into a few large ones, which pick one by their argument. With -alone, each is
// built by itself. With -all, they run at -O2 too, and on every ISA.
package sanitizers
