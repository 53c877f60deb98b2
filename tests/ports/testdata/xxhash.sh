# source: xxhash
# A plain Makefile, with the code for SSE2 on the portable machine's vectors.

export CFLAGS='-O3 -msimd128 -msse2'

build() {
	make -j"$JOBS"
	make install
	$CC $CFLAGS -E -dM xxhash.c | grep -x '#define XXH_VECTOR XXH_SSE2'
}

check() {
	make check
}
