# source: sqlite
# Autoconf and libtool, with generators that run on the host. SQLite's Tcl
# tests need a Tcl for the portable machine, so its shell and speedtest1 stand in.

build() {
	PNACL_QUICK=1 BUILD_CC=$CLANG ./configure --host="$($CC -dumpmachine)" --disable-tcl --disable-readline --disable-load-extension CFLAGS=-O2
	# Its generator of parsers leaks, which would stop a build with the address sanitizer.
	ASAN_OPTIONS=detect_leaks=0 make -j"$JOBS" sqlite3 speedtest1
}

check() {
	local summary='PRAGMA integrity_check; SELECT count(*), sum(length(name)) FROM sqlite_schema;'
	rm -f speed.db* notes.db*
	./speedtest1 --size 2 --verify speed.db | grep '^Verification Hash' >hash
	[ -e first.hash ] || cp hash first.hash
	cmp hash first.hash
	[ "$(sqlite3 speed.db 'PRAGMA integrity_check')" = ok ]
	diff <(sqlite3 speed.db "$summary" .sha3sum) <(./sqlite3 speed.db "$summary" .sha3sum)

	./sqlite3 notes.db <"$DATA/notes.sql" >ours
	sqlite3 :memory: <"$DATA/notes.sql" | tail -n +2 | diff - <(tail -n +2 ours)
	[ "$(head -n 1 ours)" = wal ]
	[ "$(sqlite3 notes.db 'PRAGMA integrity_check; SELECT count(*) FROM note')" = $'ok\n5000' ]
}
