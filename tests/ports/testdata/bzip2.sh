# source: bzip2
# A plain Makefile, which takes its tools only from the command line.

build() {
	make -j"$JOBS" CC="$CC" AR="$AR" RANLIB="$RANLIB" bzip2 bzip2recover
}

check() {
	make test
	# With names and not pipes, it also copies times and modes.
	cp -p manual.ps copy.ps
	./bzip2 copy.ps
	bzip2 -t copy.ps.bz2
	./bzip2 -d copy.ps.bz2
	cmp copy.ps manual.ps
}
