# source: pcre2
# Autoconf, automake and libtool.

build() {
	./configure
	make -j"$JOBS"
	make install
}

check() {
	make check
}
