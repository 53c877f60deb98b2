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

# These need the user root, O_NOATIME and the set-user-ID bit.
failing='test_read_disk test_read_disk_directory_traversals test_write_disk_lookup test_write_disk_perms'

check() {
	mkdir -p scratch
	TMPDIR=$PWD/scratch PNACL_QUICK=1 ./libarchive_test -r "$PWD/libarchive/test" | tee results || true
	grep -Ex ' *Tests run: *607' results
	[ "$(sed -n 's/^ *[0-9]*: \(test_[a-z_0-9]*\) (.* failures)$/\1/p' results | xargs)" = "$failing" ]
}
