# source: xxhash
# A plain Makefile, with the code for SSE2 on the portable machine's vectors.

export CFLAGS='-O3 -msimd128 -msse2'

build() {
	make -j"$JOBS"
	make install
}

check() {
	make check
	./xxhsum --version 2>&1 | grep SSE2
}
