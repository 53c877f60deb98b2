# source: libarchive
# needs: zlib
# Autoconf, automake and libtool. configure finds zlib in the prefix.

build() {
	./configure
	grep -x '#define HAVE_LIBZ 1' config.h
	make -j"$JOBS"
	make install
	PNACL_QUICK=1 make -j"$JOBS" libarchive_test
}

check() {
	PNACL_QUICK=1 ./libarchive_test -r libarchive/test
}
