# source: libjpeg-turbo
# CMake. It has no vector code for an unknown CPU, and says so.

build() {
	cmake -G"Unix Makefiles" -B build
	make -C build -j"$JOBS"
	make -C build install
}

check() {
	ctest --test-dir build --no-tests=error --output-on-failure
}
