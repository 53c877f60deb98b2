# source: jansson
# CMake. Its tests start their programs by path.

build() {
	cmake -B build -DJANSSON_BUILD_DOCS=OFF
	make -C build -j"$JOBS"
	make -C build install
}

check() {
	ctest --test-dir build --no-tests=error --output-on-failure
}
