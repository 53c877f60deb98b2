package bazel_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// rootFlags are those of a workspace that is mostly native. testdata/existing needs them.
var rootFlags = []string{
	"--copt=-march=x86-64-v2", "--copt=-msse4.2", "--copt=-DFROM_COPT", "--linkopt=-lstdc++", "--linkopt=-Wl,--wrap=from_linkopt",
	`--per_file_copt=//existing:renamed_.*\.c$@-DPER_FILE`,
}

// newMonorepo adds testdata/existing to the example, and has all of the toolchain prebuilt.
func newMonorepo(t *testing.T, version string, flags ...string) *workspace {
	w := newWorkspace(t, "checkout", version, flags...)
	copyFiles(t, "testdata/existing", w.path("existing"))
	copyFiles(t, testenv.Driver(t), w.path("driver/pnacl"))
	write(t, w.path("driver/BUILD.bazel"), `exports_files(["pnacl"])`)
	w.configure(t, prebuilt(t), `driver = "//driver:pnacl"`)
	return w
}

func TestExistingTargetsOn7(t *testing.T) {
	w := newMonorepo(t, "7.7.1", rootFlags...)
	summary := w.bazel(t, "test", "--test_output=errors", "//existing:all", "//units:all", "//stock/sandboxed:stock_test")
	for _, name := range []string{"existing:renamed_test", "existing:wrapped_test", "existing:select_test", "existing:report_test", "units:units_test", "stock/sandboxed:stock_test"} {
		checkStatus(t, summary, "//"+name, "PASSED")
	}
	checkStatus(t, summary, "//existing:skipped_test", "SKIPPED")
	checkExisting(t, w)
	t.Run("mistakes", func(t *testing.T) {
		contains(t, w.fails(t, "test", "--keep_going", "--test_output=errors", "//existing:overflow", "//existing:race", "//existing:warns",
			"//existing:exits_early", "//existing:knows_no_shards", "//existing:program_in_deps", "//existing:tool_links_out"),
			"heap-buffer-overflow", "existing/faults.c:6",
			"-fsanitize=thread: ",
			"error: as asked",
			"it exited before its last case had ended",
			"Sharding requested, but the test runner did not advertise support",
			"name it in cc_target",
			"tool_links_out.txt, which is neither a file nor a link into its own folder")
	})
	t.Run("coverage", func(t *testing.T) { checkCoverage(t, w) })
}

func checkStatus(t *testing.T, summary, label, status string) {
	t.Helper()
	for line := range strings.Lines(summary) {
		if strings.HasPrefix(line, label+" ") && strings.Contains(line, " "+status) {
			return
		}
	}
	t.Errorf("%s is not %s:\n%s", label, status, summary)
}

// checkExisting looks at what needs no cc_* rule.
func checkExisting(t *testing.T, w *workspace) {
	contains(t, read(t, w.path("bazel-testlogs/existing/select_test/test.log")), "portable\nan input\n")
	contains(t, read(t, w.path("bazel-testlogs/existing/report_test/test.xml")),
		`<testcase name="arm" classname="//existing:report_test"`, `<testcase name="Adds" classname="Sums (x86-64)"`, `<testsuite name="Sums (arm)" tests="1"`)
	contains(t, read(t, w.path("bazel-testlogs/units/units_test/shard_1_of_2/test.log")), "checking inch\nchecking yard\n")
	contains(t, read(t, w.path("bazel-testlogs/units/units_test/shard_2_of_2/test.log")), "\nchecking foot\n---")
	for _, name := range []string{"tool", "tool_with_grant", "tool_without_sandbox"} {
		contains(t, read(t, w.path("bazel-bin/existing/"+name+".txt")), "written\n")
	}
	contains(t, read(t, w.path("existing/input.txt"))+read(t, w.path("bazel-bin/existing/made.txt")), "an input\nmade\n")
	contains(t, read(t, w.path("bazel-bin/existing/named_outputs.txt")), "BC\xc0\xde\x7fELF")
	checkCompileCommands(t, w, "//existing:compile_commands", "units/units.c", "units/units_test.c")
}

func checkCompileCommands(t *testing.T, w *workspace, target string, want ...string) {
	w.bazel(t, "run", target)
	var entries []struct{ File string }
	if err := json.Unmarshal([]byte(read(t, w.path("compile_commands.json"))), &entries); err != nil {
		t.Fatal(err)
	}
	for _, file := range want {
		contains(t, fmt.Sprint(entries), "{"+file+"}")
		contains(t, command(t, w.dir, testenv.Tool(t, "clangd"), "--check="+file, "--check-locations=false"),
			"Compile command from CDB is", "wasm32", "All checks completed, 0 errors")
	}
}

func checkCoverage(t *testing.T, w *workspace) {
	w.bazel(t, "coverage", "--test_output=errors", "--instrumentation_filter=//units,//existing:annotated", "//units:units_test", "//existing:annotated_test")
	// This shard checks the first unit and the third, and each twice.
	report := read(t, w.path("bazel-testlogs/units/units_test/shard_1_of_2/coverage.dat"))
	contains(t, record(t, report, "units/units.c"), "FNDA:4,micrometres\n", "DA:14,8\n", "DA:15,4\n", "DA:16,0\n")
	contains(t, record(t, report, "units/public/units.h"), "DA:8,2\n")
	if strings.Contains(report, "units_test.c") {
		t.Errorf("the report covers the test itself:\n%s", report)
	}
	contains(t, record(t, read(t, w.path("bazel-testlogs/existing/annotated_test/coverage.dat")), "existing/annotated.c"), "DA:4,1\n", "DA:8,1\n")
	contains(t, command(t, w.dir, testenv.Tool(t, "lcov"), "--summary", "bazel-testlogs/units/units_test/shard_1_of_2/coverage.dat"), "(2 of 2 functions)")
}

// record returns the part of an lcov report that is about one file.
func record(t *testing.T, report, file string) string {
	t.Helper()
	contains(t, report, "SF:"+file+"\n")
	_, rest, _ := strings.Cut(report, "SF:"+file+"\n")
	part, _, _ := strings.Cut(rest, "end_of_record")
	return part
}
