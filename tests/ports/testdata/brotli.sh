# source: brotli
# CMake, with three shared libraries.

build() {
	cmake -B out -DCMAKE_BUILD_TYPE=Release
	cmake --build out -j"$JOBS" --target install
}

check() {
	ctest --test-dir out --no-tests=error --output-on-failure
}
