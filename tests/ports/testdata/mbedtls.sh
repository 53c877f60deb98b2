# source: mbedtls
# A plain Makefile, which installs into DESTDIR=/usr/local.

build() {
	# It has over 200 small programs.
	export PNACL_QUICK=1
	make -j"$JOBS"
	make install
	[ -e "$PNACL_PREFIX/lib/libmbedtls.a" ]
}

check() {
	PNACL_QUICK=1 make check
}
