# source: zstd
# A plain Makefile. "make check" is the short suite that its README names.

. "$DATA/hide.bash"

build() {
	make -j"$JOBS"
	make install
}

check() {
	# One case reads the program as an ELF file.
	hide readelf
	make check
}
