// Package ports builds other people's libraries, unpatched and by their own
// build systems, and runs their own tests on every ISA.
//
// Each testdata/NAME.sh defines two shell functions, which run in the unpacked
// source. "build" runs once, under "pnacl env". Every pexe that it made is then
// replaced by a script that runs it on $ARCH, and "check" runs for each ISA.
// A first line "# source: NAME" names the pinned archive; without it the folder
// is empty. $DATA is the folder testdata, and $CLANG the host's compiler.
//
// "make ports" runs them all and prints a table; "make test" runs a share.
package ports
