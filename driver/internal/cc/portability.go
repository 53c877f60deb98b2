package cc

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

// The patterns are compiled on use, so that other commands do not pay for them.
const (
	cpuMacros = `\b(__(x86_64|amd64|i[3-6]86|aarch64|arm64|arm|thumb|powerpc(64)?|ppc(64)?|PPC(64)?|mips(64)?|s390x?|sparc|ia64|` +
		`alpha|hppa|m68k|loongarch\w*|wasm(32|64)?|SSS?E\w*|AVX\w*|MMX|BMI2?|AES|PCLMUL|ALTIVEC|VSX|LP64)(__)?|` +
		`__riscv\w*|__ARM_\w+|_LP64|_M_(X64|AMD64|IX86|ARM(64)?))\b`
	wordType    = `sizeof ?\( ?((unsigned )?long( int)?|s?size_t|u?intptr_t|ptrdiff_t|[\w ]+\*+) ?\)`
	sizeIsEight = wordType + ` ?(==|>=|!=) ?8\b|\b8 ?(==|<=|!=) ?` + wordType

	// Those of clang's warnings that, with a long or a pointer in them, mean that 64 bits were assumed.
	narrowingFlags = "-Wshorten-64-to-32 -Wconstant-conversion -Wshift-count-overflow -Wformat"
	narrowing      = `^(.*?:\d+):\d+: warning: (implicit conversion .* to ('[^']*' \(aka )?'(unsigned )?long'.*|shift count >= width of type|` +
		`format specifies type ('[^']*' \(aka )?'(unsigned )?long'.* has type .*long long'.*) \[-W[\w-]+\]$`
)

const (
	neverDefined = " is never defined, since bitcode is for no particular CPU; see pnacl_has_feature in <pnacl.h>"
	tooNarrow    = "long and pointers have 32 bits here: "
)

type finding struct{ place, message string }

// checkPortability is -Wportability. It reads src and the user's headers for
// tests of the CPU, and asks clang where a long is too short.
func (c *compiler) checkPortability(ctx context.Context, src source) error {
	if slices.Contains(c.line.compile, "-w") {
		return nil
	}
	var headers, messages bytes.Buffer
	flags := slices.Concat([]string{"-fsyntax-only", "-Wno-error", "-fno-color-diagnostics", "-fno-caret-diagnostics", "-ferror-limit=0",
		"-Xclang", "-header-include-file", "-Xclang", "/dev/stdout"}, strings.Fields(narrowingFlags), c.dependencyFlags(src))
	// A failure is left for the compilation to report; what was found may well explain it.
	if err := c.runClang(ctx, src, &headers, &messages, flags); ctx.Err() != nil {
		return err
	}

	var findings []finding
	seen := map[string]bool{}
	for _, path := range append([]string{src.path}, strings.Split(headers.String(), "\n")...) {
		if text, err := c.readSource(source{path: path}); err == nil && !seen[path] {
			seen[path] = true
			findings = append(findings, scanForCPUTests(path, string(text))...)
		}
	}
	for _, match := range regexp.MustCompile("(?m)"+narrowing).FindAllStringSubmatch(messages.String(), -1) {
		findings = append(findings, finding{match[1], tooNarrow + match[2]})
	}

	fatal := c.line.portabilityError == "-Werror=portability" || c.line.portabilityError == "" && slices.Contains(c.line.compile, "-Werror")
	severity := map[bool]string{false: "warning", true: "error"}[fatal]
	for _, f := range findings {
		c.Logf("%s: %s: %s [-Wportability]", f.place, severity, f.message)
	}
	if fatal && len(findings) > 0 {
		return cli.ExitStatus(1)
	}
	return nil
}

// scanForCPUTests finds conditionals on CPU macros, and comparisons of a word's size with 8.
func scanForCPUTests(path, text string) (findings []finding) {
	commentOrString := regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'`)
	conditional := regexp.MustCompile(`^# ?(if|elif)`)
	macro, size := regexp.MustCompile(cpuMacros), regexp.MustCompile(sizeIsEight)
	text = commentOrString.ReplaceAllStringFunc(strings.TrimPrefix(text, cli.ByteOrderMark), func(skipped string) string {
		return " " + strings.Repeat("\n", strings.Count(skipped, "\n"))
	})
	continued := false
	for i, line := range strings.Split(text, "\n") {
		line = strings.Join(strings.Fields(line), " ")
		place := fmt.Sprintf("%s:%d", path, i+1)
		inConditional := continued || conditional.MatchString(line)
		continued = inConditional && strings.HasSuffix(line, `\`)
		if inConditional {
			for _, name := range macro.FindAllString(line, -1) {
				findings = append(findings, finding{place, name + neverDefined})
			}
		}
		if test := size.FindString(line); test != "" {
			findings = append(findings, finding{place, tooNarrow + test})
		}
	}
	return findings
}
