# source: libyaml
# Autoconf, automake and libtool.

build() {
	./bootstrap
	./configure
	make -j"$JOBS"
	make install
}

check() {
	make check
}
