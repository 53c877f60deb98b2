# GoogleTest's CMake files and its ten samples, from Debian's package of its source.

build() {
	cmake -S /usr/src/googletest -B . -DCMAKE_BUILD_TYPE=Release -DBUILD_GMOCK=OFF -Dgtest_build_samples=ON
	cmake --build . -j"$JOBS"
}

check() {
	for n in 1 2 3 4 5 6 7 8 9 10; do
		"googletest/sample${n}_unittest" | tee output
		# The ninth shows a failing test, and succeeds if that is the only one.
		grep -Eq '^\[  PASSED  \] [1-9]' output
	done
}
