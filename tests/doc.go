// Package tests holds the end-to-end tests: each testdata/script/NAME.txtar is
// a script in the language of github.com/rogpeppe/go-internal/testscript,
// followed by its files. Run one with
//
//	PNACL_TEST_ARCH=host go test ./tests -run Script/NAME
//
// PNACL_TEST_ARCH lists the ISAs to use, with commas. The default is all five,
// and under -short the host's alone. The flag -update rewrites the files that a
// failed cmp expected.
//
// The driver, under all its names, and LLVM's tools are on PATH. $ARCHES lists
// the ISAs in use, and $ROOT is the checkout. Scripts have these commands too:
//
//	[!] pnacl ARG...
//		The same as "exec pnacl".
//	[!] sh SCRIPT
//		Runs one word with "sh -ec".
//	[!] everywhere [-O0...3] [-status=N] [-stdin=FILE] [-nostderr] NAME.pexe [ARG...]
//		Translates the pexe to NAME.ARCH.nexe for each ISA, and runs each. All must
//		have the same standard output, standard error (but for backtraces, or with -nostderr) and exit
//		status, which stdout, stderr and cmp then see. The status must be N, or 0;
//		after "!", anything but 0. Grant folders with "env PNACL_DIRS=.".
//	debug [-except=ARCH] TRANSCRIPT [FLAG...] FILE [ARG...]
//		Runs "pnacl run --gdb" for each ISA, with the transcript's commands, which follow
//		"(gdb) ". The lines after a command must be among those that it prints, in order,
//		and one after "! " must not. In them, "..." stands for any text.
//	gdb TRANSCRIPT ARG...
//		The same for gdb itself, once.
//	gotool NAME
//		Sets $NAME to the path of the program that "go tool NAME" runs.
//	native ARG...
//		Runs the host's clang, for a program to compare with.
package tests
