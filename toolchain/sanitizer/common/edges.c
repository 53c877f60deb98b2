/* What -fsanitize=fuzzer-no-link calls in a program that no fuzzer drives. libFuzzer's definitions replace these. */
#include "common.h"

#pragma clang diagnostic ignored "-Wunused-parameter"
#define IGNORED(name, ...) weak void __sanitizer_cov_##name(__VA_ARGS__) {}
#define COMPARISONS(bytes, type) IGNORED(trace_cmp##bytes, type a, type b) IGNORED(trace_const_cmp##bytes, type a, type b)

weak _Thread_local uintptr_t __sancov_lowest_stack;

IGNORED(8bit_counters_init, char *start, char *stop)
IGNORED(pcs_init, const uintptr_t *start, const uintptr_t *stop)
IGNORED(trace_pc_indir, uintptr_t callee)
IGNORED(trace_switch, uint64_t value, uint64_t *cases)
IGNORED(trace_div4, uint32_t divisor)
IGNORED(trace_div8, uint64_t divisor)
IGNORED(trace_gep, uintptr_t index)
COMPARISONS(1, uint8_t)
COMPARISONS(2, uint16_t)
COMPARISONS(4, uint32_t)
COMPARISONS(8, uint64_t)
