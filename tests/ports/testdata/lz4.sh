# source: lz4
# A plain Makefile. "make check" is its short suite.

build() {
	make -j"$JOBS"
	make install
}

check() {
	make check
}
