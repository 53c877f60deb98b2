package bind

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// randomLibrary makes up structs and unions for testdata/user/random.go.
func randomLibrary() (header, source string) {
	const count = 40
	r := rand.New(rand.NewPCG(7, 7))
	header = fmt.Sprintf("#include <stdint.h>\n#define STRUCTS %d\nint members(int);\n", count)
	var counts []string
	for i := range count {
		members := 0
		header += fmt.Sprintf("typedef %s s%d;\nint64_t member%[2]d(s%[2]d, int);\ns%[2]d echo%[2]d(s%[2]d);\n", randomRecord(r, &members, 2), i)
		var values []string
		for k := range members {
			values = append(values, fmt.Sprint("(int64_t)v.m", k))
		}
		source += fmt.Sprintf("int64_t member%d(s%[1]d v, int k) { return (int64_t[]){%s}[k]; }\ns%[1]d echo%[1]d(s%[1]d v) { return v; }\n", i, strings.Join(values, ", "))
		counts = append(counts, fmt.Sprint(members))
	}
	return header, fmt.Sprintf("#include \"random.h\"\n%sint members(int i) { return (int[]){%s}[i]; }\n", source, strings.Join(counts, ", "))
}

func randomRecord(r *rand.Rand, members *int, depth int) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	text := pick("struct", "struct", "struct", "union") + pick("", "", " __attribute__((packed))") + " {"
	for range 1 + r.IntN(5) {
		if depth > 0 && r.IntN(6) == 0 {
			text += " " + randomRecord(r, members, depth-1) + ";"
			continue
		}
		width := 8 << r.IntN(4)
		integer := fmt.Sprintf(" %sint%d_t", pick("", "u"), width)
		if r.IntN(10) == 0 {
			text += fmt.Sprintf("%s : %d;", integer, r.IntN(width))
		}
		text += fmt.Sprint(integer, " m", *members, pick("", "", "", fmt.Sprint(" : ", 2+r.IntN(width-1)), fmt.Sprintf(" __attribute__((aligned(%d)))", 1<<r.IntN(5))), ";")
		*members++
	}
	return text + " }"
}
