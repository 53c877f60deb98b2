package bazel

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A lineReport adds up the counts of the sources that Bazel asks about.
type lineReport struct {
	files  map[string]*fileCounts
	byBase map[string][]string
}

type fileCounts struct {
	lines            map[int]int64
	branches         map[[2]int]int64 // by line and number
	calls            map[string]int64
	functionsAtLines map[string]int
}

func newFileCounts() *fileCounts {
	return &fileCounts{map[int]int64{}, map[[2]int]int64{}, map[string]int64{}, map[string]int{}}
}

func newLineReport(sources []string) *lineReport {
	r := &lineReport{map[string]*fileCounts{}, map[string][]string{}}
	for _, path := range sources {
		r.files[path], r.byBase[filepath.Base(path)] = newFileCounts(), append(r.byBase[filepath.Base(path)], path)
	}
	return r
}

// file returns where the counts of a path go, which is nowhere if Bazel did not ask.
func (r *lineReport) file(path string) *fileCounts {
	path = filepath.Clean(path)
	if f := r.files[path]; f != nil {
		return f
	}
	// strip_include_prefix renames the folders above a header. Its source is the one whose path ends most alike,
	// and of those the nearest to the library's package.
	before, _, isVirtual := strings.Cut(path, "/_virtual_includes/")
	candidates := r.byBase[filepath.Base(path)]
	if !isVirtual || len(candidates) == 0 {
		return newFileCounts()
	}
	_, pkg, _ := strings.Cut(before+"/", "/bin/")
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c string) bool {
		return !strings.HasPrefix(c, pkg) && !strings.HasPrefix(c, before+"/")
	})
	if len(candidates) == 0 {
		return newFileCounts()
	}
	return r.files[slices.MaxFunc(candidates, func(a, b string) int {
		return cmp.Or(cmp.Compare(commonEnd(a, path), commonEnd(b, path)), cmp.Compare(len(b), len(a)))
	})]
}

// commonEnd counts the names in which two paths end alike.
func commonEnd(a, b string) (count int) {
	for ; a != "." && a != "/" && filepath.Base(a) == filepath.Base(b); a, b = filepath.Dir(a), filepath.Dir(b) {
		count++
	}
	return count
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // lcov writes "-" for a branch that was never reached
	return n
}

// addGcov reads gcov's intermediate format.
func (r *lineReport) addGcov(text string) {
	f, branch := newFileCounts(), 0
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		fields := append(strings.SplitN(value, ",", 3), "", "")
		at := int(number(fields[0]))
		switch key {
		case "file":
			f = r.file(value)
		case "function":
			f.functionsAtLines[fields[2]] = at
			f.calls[fields[2]] += number(fields[1])
		case "lcount":
			f.lines[at] += number(fields[1])
			branch = 0
		case "branch":
			f.branches[[2]int{at, branch}] += map[string]int64{"taken": 1}[fields[1]]
			branch++
		}
	}
}

func (r *lineReport) addLcov(text string) {
	f, branches := newFileCounts(), map[int]int{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		first, rest, _ := strings.Cut(value, ",")
		at := int(number(first))
		switch key {
		case "SF":
			f, branches = r.file(value), map[int]int{}
		case "FN":
			f.functionsAtLines[rest] = at
		case "FNDA":
			f.calls[rest] += number(first)
		case "DA":
			f.lines[at] += number(rest)
		case "BRDA":
			f.branches[[2]int{at, branches[at]}] += number(rest[strings.LastIndex(rest, ",")+1:])
			branches[at]++
		}
	}
}

func hits[K comparable](counts map[K]int64) (n int) {
	for _, count := range counts {
		if count > 0 {
			n++
		}
	}
	return n
}

func (r *lineReport) lcov() []byte {
	var out bytes.Buffer
	for _, path := range slices.Sorted(maps.Keys(r.files)) {
		f := r.files[path]
		if len(f.lines) == 0 {
			continue
		}
		fmt.Fprintf(&out, "SF:%s\n", path)
		functions := slices.Sorted(maps.Keys(f.functionsAtLines))
		for _, name := range functions {
			fmt.Fprintf(&out, "FN:%d,%s\n", f.functionsAtLines[name], name)
		}
		for _, name := range functions {
			fmt.Fprintf(&out, "FNDA:%d,%s\n", f.calls[name], name)
		}
		fmt.Fprintf(&out, "FNF:%d\nFNH:%d\n", len(functions), hits(f.calls))
		for _, at := range slices.SortedFunc(maps.Keys(f.branches), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
			taken := "-"
			if f.lines[at[0]] > 0 {
				taken = fmt.Sprint(f.branches[at])
			}
			fmt.Fprintf(&out, "BRDA:%d,0,%d,%s\n", at[0], at[1], taken)
		}
		fmt.Fprintf(&out, "BRF:%d\nBRH:%d\n", len(f.branches), hits(f.branches))
		for _, line := range slices.Sorted(maps.Keys(f.lines)) {
			fmt.Fprintf(&out, "DA:%d,%d\n", line, f.lines[line])
		}
		fmt.Fprintf(&out, "LH:%d\nLF:%d\nend_of_record\n", hits(f.lines), len(f.lines))
	}
	return out.Bytes()
}
