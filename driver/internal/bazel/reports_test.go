package bazel

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLineReport(t *testing.T) {
	r := newLineReport([]string{"lib/a.c", "lib/include/x/a.h", "lib/old/a.h", "other/x/a.h"})
	r.addGcov("file:./lib/a.c\nfunction:1,2,f\nlcount:1,2\nbranch:1,taken\nbranch:1,nottaken\nlcount:2,0\nbranch:2,notexec\nfile:lib/test.c\nlcount:1,1\n")
	r.addGcov("file:bazel-out/k8/bin/lib/_virtual_includes/lib/acme/x/a.h\nlcount:7,3\n")
	r.addLcov("SF:lib/include/x/a.h\nFN:7,g\nFNDA:1,g\nDA:7,1\nBRDA:7,0,0,-\nend_of_record\n")
	const want = `SF:lib/a.c FN:1,f FNDA:2,f FNF:1 FNH:1 BRDA:1,0,0,1 BRDA:1,0,1,0 BRDA:2,0,0,- BRF:3 BRH:1 DA:1,2 DA:2,0 LH:1 LF:2 end_of_record
		SF:lib/include/x/a.h FN:7,g FNDA:1,g FNF:1 FNH:1 BRDA:7,0,0,0 BRF:1 BRH:0 DA:7,4 LH:1 LF:1 end_of_record`
	if diff := cmp.Diff(strings.Fields(want), strings.Fields(string(r.lcov()))); diff != "" {
		t.Error(diff)
	}
}

const failedCase = `<testsuite name="S"><testcase name="c" classname="S"><failure message="a &lt; b"><![CDATA[<b>]]></failure></testcase></testsuite>`

func TestOwnCasesJoinTheReport(t *testing.T) {
	var results []result
	for arch, text := range map[string]string{"arm": failedCase, "x86-64": "<testsuites><properties/>" + failedCase + "</testsuites>"} {
		suites, err := parseSuites(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result{Arch: arch, suites: suites})
	}
	path := filepath.Join(t.TempDir(), "test.xml")
	if err := new(Plan).writeJUnit(path, results, 0); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	for _, want := range []string{`<testsuite name="S (arm)">`, `<testcase name="c" classname="S (x86-64)">`, `<failure message="a &lt; b">&lt;b&gt;</failure>`} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%s is missing from:\n%s", want, text)
		}
	}

	// A program may leave a link to a file that it cannot read itself.
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	if suites, err := readSuites(link); suites != nil || err != nil {
		t.Errorf("a link gave %v, %v", suites, err)
	}
}

func FuzzReports(f *testing.F) {
	f.Add(failedCase)
	f.Add("file:a.c\nfunction:1,2,f\nlcount:1,2\nbranch:1,taken\nSF:x/_virtual_includes/a.c\nBRDA:7,0,0,-\nDA:1\n")
	f.Fuzz(func(t *testing.T, text string) {
		r := newLineReport([]string{"a.c"})
		r.addGcov(text)
		r.addLcov(text)
		if report := string(r.lcov()); report != "" && !strings.HasPrefix(report, "SF:a.c\n") {
			t.Errorf("the report starts wrongly: %q", report)
		}
		suites, _ := parseSuites(strings.NewReader(text))
		if _, err := xml.Marshal(suites); err != nil {
			t.Error(err)
		}
	})
}
