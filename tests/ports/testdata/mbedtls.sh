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
	# Four cases of this suite call fork.
	PNACL_QUICK=1 make check SKIP_TEST_SUITES=psa_crypto_entropy
}
