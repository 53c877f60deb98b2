# source: xz
# Autoconf, automake and libtool.

build() {
	./configure
	make -j"$JOBS"
	make install
}

check() {
	PNACL_QUICK=1 make -j"$JOBS" check
}
