# source: libpng
# needs: zlib
# conda-forge's CMake 4 and Ninja. It finds zlib in the prefix, and pkg-config then finds both.

PATH=$PNACL_DEV/tools/cmake-4.4.3/bin:$PNACL_DEV/tools/ninja-1.13.2/bin:$PATH

build() {
	cmake -G Ninja -B build -DCMAKE_BUILD_TYPE=Release
	cmake --build build -j"$JOBS" --target install
	$CC pngtest.c $($PKG_CONFIG --cflags --libs libpng) -o installed-pngtest
}

check() {
	./installed-pngtest pngtest.png
	ctest --test-dir build --no-tests=error --output-on-failure
}
