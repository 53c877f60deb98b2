# source: zlib
# zlib's own configure script, which has to find out that there are no shared libraries.

build() {
	./configure
	grep -q '^SHAREDLIB=$' Makefile
	make -j"$(nproc)" static
	mkdir native
	"$CLANG" -w -DHAVE_UNISTD_H -I. ./*.c test/example.c -o native/example
}

check() {
	make teststatic
	# The first line gives the sizes of long and pointers.
	diff <(native/example | tail -n +2) <(./example | tail -n +2)
	./minigzip <ChangeLog >ours.gz
	gzip -dc ours.gz | cmp - ChangeLog
	gzip -9 <zlib.3.pdf | ./minigzip -d | cmp - zlib.3.pdf
	[ -e first.gz ] || cp ours.gz first.gz
	cmp ours.gz first.gz
}
