# source: zlib
# zlib's CMake files, with the toolchain file that "pnacl env" names.

build() {
	# Debian's archive lacks a Windows resource file that CMake wants on every platform, and never reads.
	mkdir -p win32
	touch win32/zlib1.rc
	cmake -B build -DCMAKE_BUILD_TYPE=Release
	cmake --build build -j"$JOBS"
	cmake --install build
}

check() {
	ctest --test-dir build --no-tests=error --output-on-failure
}
