# source: zlib
# zlib's own configure script, with its static and its shared library.

build() {
	./configure
	make -j"$JOBS"
	make install
	[ -e "$PNACL_PREFIX/lib/libz.so.1" ]
}

check() {
	make test
	if [ ! -e native ]; then
		mkdir native
		"$CLANG" -w -DHAVE_UNISTD_H -I. ./*.c test/example.c -o native/example
	fi
	# The first line gives the sizes of long and pointers.
	diff <(native/example | tail -n +2) <(./example | tail -n +2)
	./minigzip <ChangeLog >ours.gz
	gzip -dc ours.gz | cmp - ChangeLog
	gzip -9 <zlib.3.pdf | ./minigzip -d | cmp - zlib.3.pdf
	[ -e first.gz ] || cp ours.gz first.gz
	cmp ours.gz first.gz
}
