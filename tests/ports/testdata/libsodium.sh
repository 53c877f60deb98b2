# source: libsodium
# Autoconf, automake and libtool, cross-compiling.

build() {
	autoreconf -i
	PNACL_QUICK=1 ./configure --host="$($CC -dumpmachine)" --disable-dependency-tracking CFLAGS=-O2
	grep -qx 'build_libtool_libs=no' libtool
	make -j"$JOBS"
	make -j"$JOBS" check TESTS=
}

check() {
	make -j"$JOBS" -C test/default check | tee check.out
	grep -x '# PASS:  77' check.out
}
