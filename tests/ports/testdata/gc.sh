# source: gc
# The Boehm collector, by autoconf. It knows how to stop threads only on systems that it lists.

build() {
	./configure --disable-threads
	make -j"$JOBS"
	make install
}

check() {
	make check
}
