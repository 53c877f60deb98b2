# source: zstd
# A plain Makefile. "make check" is the short suite that its README names.

build() {
	make -j"$JOBS"
	make install
}

check() {
	make check
}
