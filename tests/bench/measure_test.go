// Package bench holds the benchmarks of `make bench`. Each figure is a ratio to a peer in the same run.
package bench

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

var rounds = flag.Int("rounds", 9, "runs of each contender; the median counts")

// sample is what one run of a program cost, and what it printed.
type sample struct {
	wall, cpu time.Duration
	peakBytes int64
	output    string
}

// contender makes one run of one side of a comparison.
type contender func() sample

// execute runs a command to its end, and fails the benchmark if it fails.
func execute(b testing.TB, cmd *exec.Cmd) sample {
	b.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	state := cmd.ProcessState
	return sample{wall: time.Since(start), cpu: state.UserTime() + state.SystemTime(), output: stdout.String()}
}

// run executes a command line in dir.
func run(b testing.TB, dir string, words ...string) sample {
	b.Helper()
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	return execute(b, cmd)
}

// command is a contender that runs a command line in dir.
func command(b testing.TB, dir string, words ...string) contender {
	return func() sample { return run(b, dir, words...) }
}

// weighed is a command that also gives the peak memory of its largest process. GNU time measures it, because Linux
// would count this process's own memory into the peak of a child.
func weighed(b testing.TB, dir string, words ...string) contender {
	report := filepath.Join(dir, "peak")
	return func() sample {
		s := run(b, dir, append([]string{"time", "-f", "%M", "-o", report}, words...)...)
		kilobytes, err := strconv.ParseInt(strings.TrimSpace(string(read(b, report))), 10, 64)
		check(b, err)
		s.peakBytes = kilobytes << 10
		return s
	}
}

// race interleaves the contenders, checks that all print the same, and returns the medians of each.
func race(b testing.TB, contenders ...contender) []sample {
	b.Helper()
	samples := make([][]sample, len(contenders))
	for range *rounds {
		for i, c := range contenders {
			samples[i] = append(samples[i], c())
			if got, want := samples[i][len(samples[i])-1].output, samples[0][0].output; got != want {
				b.Fatalf("contender %d printed %q, and the first one %q", i, got, want)
			}
		}
	}
	medians := make([]sample, len(contenders))
	for i, s := range samples {
		medians[i] = sample{
			median(s, func(s sample) time.Duration { return s.wall }), median(s, func(s sample) time.Duration { return s.cpu }),
			median(s, func(s sample) int64 { return s.peakBytes }), s[0].output,
		}
	}
	return medians
}

func median[T ~int64](samples []sample, of func(sample) T) T {
	values := make([]T, len(samples))
	for i, s := range samples {
		values[i] = of(s)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func ratio[T ~int64 | ~int | ~uint64](ours, theirs T) float64 { return float64(ours) / float64(theirs) }

// table is ratios in named rows and columns.
type table struct {
	title   string
	columns []string
	names   []string
	rows    [][]float64
}

func newTable(title string, columns ...string) *table { return &table{title: title, columns: columns} }

func (t *table) add(name string, ratios ...float64) {
	t.names, t.rows = append(t.names, name), append(t.rows, ratios)
}

// withMean adds a row with each column's geometric mean. It leaves out malloc, where our allocator would flatter the rest.
func (t *table) withMean() *table {
	means := make([]float64, len(t.columns))
	for column := range means {
		var sum, count float64
		for i, row := range t.rows {
			if column < len(row) && t.names[i] != "malloc" {
				sum, count = sum+math.Log(row[column]), count+1
			}
		}
		means[column] = math.Exp(sum / count)
	}
	t.add("geometric mean", means...)
	return t
}

// print writes to standard output, since the testing package cuts a benchmark's log short.
func (t *table) print(b testing.TB) {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s\n|\t| %s\t|\n", t.title, strings.Join(t.columns, "\t| "))
	for i, row := range t.rows {
		text.WriteString("| " + t.names[i])
		for _, r := range row {
			fmt.Fprintf(&text, "\t| %.2f", r)
		}
		text.WriteString("\t|\n")
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)
	if _, err := w.Write([]byte(text.String() + "\n")); err != nil {
		b.Fatal(err)
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
}
