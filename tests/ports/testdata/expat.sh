# source: expat
# CMake. Its tests start their programs by path, from a script.

build() {
	cmake -S expat -B build
	make -C build -j"$JOBS"
	make -C build install
}

check() {
	ctest --test-dir build --no-tests=error --output-on-failure
}
