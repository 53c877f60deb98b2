# source: jq
# Autoconf, automake and libtool. Debian's archive lacks the copy of Oniguruma.

build() {
	autoreconf -i
	./configure --without-oniguruma
	make -j"$JOBS"
	make install
}

check() {
	make check
}
