package cc

import "strings"

// fuzzingFlags are what clang's driver makes of -fsanitize=fuzzer-no-link on Linux. They precede the user's. The
// comparisons of strings stay calls, so that the fuzzer sees them.
func (l *ccLine) fuzzingFlags() []string {
	if !l.sanitize.has("fuzzer") && !l.sanitize.has("fuzzer-no-link") {
		return nil
	}
	return strings.Fields(`
		-fsanitize-coverage=inline-8bit-counters,pc-table,indirect-calls,trace-cmp,stack-depth -Xclang -fsanitize=fuzzer-no-link
		-fno-builtin-bcmp -fno-builtin-memcmp -fno-builtin-strcmp -fno-builtin-strncmp -fno-builtin-strcasecmp
		-fno-builtin-strncasecmp -fno-builtin-strstr -fno-builtin-strcasestr -fno-builtin-memmem`)
}

func (l *ccLine) fuzzingRuntimes() []runtimeLibrary {
	if !l.sanitize.has("fuzzer") || l.sanitize.withoutRuntime {
		return nil
	}
	// libFuzzer has only weak references to these parts of the sanitizers' runtime.
	undefined := strings.Fields("__sanitizer_acquire_crash_state __sanitizer_print_stack_trace __sanitizer_set_death_callback __sanitizer_set_report_fd")
	// libFuzzer frees what libc++ allocates, so the sanitizers must intercept the calls of both.
	return []runtimeLibrary{{name: "fuzzer", cxx: true, undefined: undefined}, {name: "fuzzer_interceptors", system: true}}
}
