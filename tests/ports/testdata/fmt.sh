# source: fmt
# {fmt}'s CMake files and its tests.

# These need the generic char_traits, which libc++ no longer has.
outdated='^(xchar|format-impl)-test$'

build() {
	# Debian's archive lacks the copy of GoogleTest, so the one in Debian's package stands in.
	mkdir -p test/gtest
	cat >test/gtest/CMakeLists.txt <<-'END'
		set(top /usr/src/googletest)
		add_library(gtest STATIC ${top}/googletest/src/gtest-all.cc ${top}/googlemock/src/gmock-all.cc)
		target_include_directories(gtest SYSTEM PUBLIC ${top}/googletest/include ${top}/googlemock/include)
		target_include_directories(gtest PRIVATE ${top}/googletest ${top}/googlemock)
	END
	cmake -B build -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-O0 -w" -DCMAKE_CXX_STANDARD=17 -DFMT_DOC=OFF
	ctest --test-dir build -N -E "$outdated" | sed -n 's/^ *Test *#[0-9]*: //p' | xargs cmake --build build -j"$JOBS" --target
}

check() {
	# These two skip themselves if a Russian or Belarusian locale is refused, but musl takes any name.
	export GTEST_FILTER=-chrono_test.weekday:unicode_test.legacy_locale
	# CMake has written down the driver that starts them, for which Node.js may stand in.
	sed -i "s|\"[^\"]*\" \"launch\"|\"$PNACL_LAUNCHER\" \"launch\"|" build/test/CTestTestfile.cmake
	# The tests are large and run for a moment, so optimizing their translation would not pay.
	PNACL_QUICK=1 ctest --test-dir build -E "$outdated" --no-tests=error --output-on-failure
}
