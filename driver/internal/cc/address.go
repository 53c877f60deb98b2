package cc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// addressFlags does for -fsanitize=address what clang's driver would.
func (z *sanitizers) addressFlags(compile []string) (flags []string) {
	front := []string{"-fsanitize=address", "-fno-assume-sane-operator-new", "-fno-sanitize-address-use-odr-indicator"}
	// The list of an object's variables must name its own, even where another object's takes the symbol.
	passes := []string{fmt.Sprint("-asan-mapping-offset=", toolchain.ShadowOffset), "-asan-use-private-alias"}
	if z.isSet("-fsanitize-address-use-after-scope", true) {
		front = append(front, "-fsanitize-address-use-after-scope")
	}
	if z.isSet("-fsanitize-address-outline-instrumentation", false) {
		passes = append(passes, "-asan-instrumentation-with-call-threshold=0")
	}
	for _, flag := range slices.Concat(z.ofAddress, compile) {
		if cli.HasAnyPrefix(flag, "-fsanitize-address-use-after-return=", "-fsanitize-ignorelist=") {
			front = append(front, flag)
		}
	}
	if recoversFromAddress(compile) {
		front = append(front, "-fsanitize-recover=address")
	}
	for _, flag := range front {
		flags = append(flags, "-Xclang", flag)
	}
	for _, flag := range passes {
		flags = append(flags, "-mllvm", flag)
	}
	// The checks of _FORTIFY_SOURCE would take calls away from the interceptors, which see more.
	return append(flags, "-U_FORTIFY_SOURCE")
}

// isSet reads a flag of ofAddress that -fno- takes back.
func (z *sanitizers) isSet(flag string, isOn bool) bool {
	for _, given := range z.ofAddress {
		isOn = given == flag || isOn && given != "-fno-"+flag[len("-f"):]
	}
	return isOn
}

func recoversFromAddress(compile []string) (recovers bool) {
	for _, flag := range compile {
		name, list, _ := strings.Cut(flag, "=")
		names := strings.Split(list, ",")
		if (name == "-fsanitize-recover" || name == "-fno-sanitize-recover") && (slices.Contains(names, "address") || slices.Contains(names, "all")) {
			recovers = name == "-fsanitize-recover"
		}
	}
	return recovers
}
