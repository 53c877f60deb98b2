package crypto

import (
	"regexp"
	"slices"
	"strconv"
	"testing"
)

// BenchmarkLink links all of mbedTLS with its key marked, and without the mark.
func BenchmarkLink(b *testing.B) {
	l := libraries[slices.IndexFunc(libraries, func(l library) bool { return l.name == "mbedtls" })]
	l.sources = "*.c"
	mbedtls := l.unpack(b)
	objects := mbedtls.compile("-O2")
	seconds := func(report, phase string) float64 {
		n, _ := strconv.ParseFloat(regexp.MustCompile(`(?m)^ *([\d.]+) +\d* *` + phase + `$`).FindStringSubmatch(report)[1], 64)
		return n
	}
	var plain, marked, analysis float64
	for b.Loop() {
		plain += seconds(mbedtls.link(objects, "-O2", "-DWHOLE_LIBRARY", "--time-report", "-DUNMARKED"), "elapsed")
		report := mbedtls.link(objects, "-O2", "-DWHOLE_LIBRARY", "--time-report", "-fsecret=error")
		marked, analysis = marked+seconds(report, "elapsed"), analysis+seconds(report, "link: track secrets")
	}
	b.ReportMetric(analysis/plain, "analysis/unmarked")
	b.ReportMetric(marked/plain, "marked/unmarked")
}
