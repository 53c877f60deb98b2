//go:build large

package bazel_test

import (
	"strings"
	"testing"
)

// The whole example, with its native targets, and what compiles much C++ or needs a configuration of its own.
func TestMonorepoOn7(t *testing.T) {
	w := newMonorepo(t, "7.7.1")
	w.bazel(t, "test", "--test_output=errors", "//stock/...", "//units:all", "//words:all")
	contains(t, w.bazel(t, "run", "//stock/sandboxed:total"), "stock/shelf.txt: 42 items")
	checkCompileCommands(t, w, "//:compile_commands", "stock/stock.cc", "stock/stock_test.cc", "units/units.c")

	contains(t, w.fails(t, "test", "--keep_going", "--test_output=errors", "//existing:shift", "//existing:wrapped_overflow"),
		"existing/faults.c:5:", "shift exponent 40", "heap-buffer-overflow existing/faults.c:6:")
	checkStatus(t, w.bazel(t, "test", "--features=asan", "--features=ubsan", "--test_output=errors", "//stock/sandboxed:stock_test"), "//stock/sandboxed:stock_test", "PASSED")

	for _, format := range []string{"--noexperimental_use_llvm_covmap", "--experimental_use_llvm_covmap"} {
		w.bazel(t, "coverage", format, "--instrumentation_filter=//stock", "--test_output=errors", "//stock/sandboxed:stock_test")
		contains(t, record(t, read(t, w.path("bazel-testlogs/stock/sandboxed/stock_test/coverage.dat")), "stock/stock.cc"), "DA:8,0\n", "DA:11,2\n")
	}

	t.Run("GoogleTest", func(t *testing.T) {
		copyFiles(t, "testdata/googletest", w.path("googletest"))
		copyFiles(t, "/usr/src/googletest/googletest", w.path("googletest"))
		w.fails(t, "test", "//googletest:sums_test")
		var reports string
		for _, shard := range []string{"1", "2"} {
			reports += read(t, w.path("bazel-testlogs/googletest/sums_test/shard_"+shard+"_of_2/test.xml"))
		}
		contains(t, reports, "<failure message=\"googletest/sums_test.cc:7")
		for _, name := range []string{"Adds", "Subtracts", "IsWrong"} {
			if count := strings.Count(reports, `<testcase name="`+name+`"`); count != 1 {
				t.Errorf("%s ran in %d shards:\n%s", name, count, reports)
			}
		}
	})
}

// The local registry's cc_* rules cannot build here, so this is the rest.
func TestMonorepoOn9(t *testing.T) {
	w := newMonorepo(t, "9.0.0", rootFlags...)
	w.bazel(t, "test", "--test_output=errors", "//existing:all", "//units:all", "//stock/...", "--", "-//existing:renamed_test")
	checkExisting(t, w)
	checkCoverage(t, w)
}
