# source: abseil
# CMake, with GoogleTest from Debian's package of its source. Abseil has over 200 test programs; these are the ones
# that depend on the system, and one each of some other parts.

tests=(
	low_level_alloc spinlock call_once thread_identity sysinfo
	barrier blocking_counter notification per_thread_sem waiter
	str_cat crc32c random_internal_seed_material
)

build() {
	cmake -B build -DCMAKE_CXX_STANDARD=17 -DABSL_BUILD_TESTING=ON
	PNACL_QUICK=1 cmake --build build -j"$JOBS" --target $(printf 'absl_%s_test ' "${tests[@]}")
}

check() {
	local IFS='|'
	PNACL_QUICK=1 ctest --test-dir build -R "^absl_(${tests[*]})_test$" --no-tests=error --output-on-failure
}
