// Package ports builds other people's libraries, unpatched and by their own
// build systems, and runs their own tests.
//
// Each testdata/NAME.sh defines two shell functions, which run in the unpacked
// source under "pnacl env", with a prefix of the port's own. "build" runs once.
// "check" runs on x86-64 and on one other ISA, which $PNACL_ARCH names. Comments
// at the top say what the port needs:
//
//	# source: NAME   the pinned archive; without it the folder is empty
//	# needs: NAME    a port that is built first, into the same prefix
//
// $DATA is the folder testdata, $CLANG the host's compiler, and $JOBS the number
// of jobs to run. $PNACL_DEV holds the tools that come from conda-forge.
//
// "make ports" runs them all and prints a table; "make test" runs a share.
package ports
