# source: zlib
# zlib's CMake files, with the toolchain file that "pnacl env" names.

build() {
	# Debian's archive lacks a Windows resource file that CMake wants on every platform, and never reads.
	mkdir win32
	touch win32/zlib1.rc
	# The pexes become scripts, so ctest needs no emulator.
	cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CROSSCOMPILING_EMULATOR=env
	# One job: zlib's shared library becomes a second libz.a.
	cmake --build build
}

check() {
	ctest --test-dir build --no-tests=error --output-on-failure
}
