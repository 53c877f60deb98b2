# source: re2
# A plain Makefile, with a shared library in C++ and a version script.

build() {
	# Debian's archive lacks three generated tables. Their generators would download what Debian's unicode-data has.
	mkdir -p tables
	cp re2/*.py tables
	sed -i 's|^_UNICODE_DIR = .*|_UNICODE_DIR = "/usr/share/unicode"|' tables/unicode.py
	grep -q '^_UNICODE_DIR = "/usr' tables/unicode.py
	perl re2/make_perl_groups.pl >re2/perl_groups.cc
	python3 tables/make_unicode_casefold.py >re2/unicode_casefold.cc
	python3 tables/make_unicode_groups.py >re2/unicode_groups.cc
	make -j"$JOBS"
	make install
}

check() {
	# "make test" runs the same tests three times: on the static, the shared and a debug library.
	PNACL_QUICK=1 make -j"$JOBS" shared-test
	PNACL_QUICK=1 make testinstall
}
