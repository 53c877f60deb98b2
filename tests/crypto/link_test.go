package crypto

import (
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

// childTime is the seconds of CPU that all finished commands have used.
func childTime(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage); err != nil {
		b.Fatal(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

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
		start := childTime(b)
		mbedtls.link(objects, "-O2", "-DWHOLE_LIBRARY", "-DUNMARKED")
		middle := childTime(b)
		report := mbedtls.link(objects, "-O2", "-DWHOLE_LIBRARY", "--time-report", "-fsecret=error")
		spent := childTime(b) - middle
		plain, marked = plain+middle-start, marked+spent
		analysis += spent * seconds(report, "link: track secrets") / seconds(report, "elapsed")
	}
	b.ReportMetric(analysis/plain, "analysis/unmarked")
	b.ReportMetric(marked/plain, "marked/unmarked")
}
