# source: pcre2
# Autoconf, automake and libtool.

. "$DATA/hide.bash"

build() {
	./configure --disable-pcre2grep-callout-fork
	make -j"$JOBS"
	make install
}

check() {
	# One case wants a made-up locale refused, which musl does not do.
	hide locale
	make check
}
