# source: re2
# A plain Makefile, with a shared library in C++ and a version script.

build() {
	make -j"$JOBS"
	make install
}

check() {
	# "make test" runs the same tests three times: on the static, the shared and a debug library.
	PNACL_QUICK=1 make -j"$JOBS" shared-test
	PNACL_QUICK=1 make testinstall
}
