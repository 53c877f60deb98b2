/* Programs that misuse memory and control flow. */
#include "check.h"

#include <alloca.h>

static const int constant = 1;
static int variable;

CASE(null_read, "invalid memory access") { variable = *(volatile int *)AT(0); }
CASE(null_write, "invalid memory access") { *(volatile int *)AT(0) = 1; }
CASE(literal_null_write, "trap") { *(volatile int *)0 = 1; }
CASE(last_null_byte, "invalid memory access") { *(volatile char *)AT(PAGE - 1) = 1; }
CASE(constant_write, "invalid memory access") { *(volatile int *)AT(&constant) = 2; }
CASE(unmapped_read, "invalid memory access") { variable = *(volatile int *)AT(FREE); }
CASE(write_across_the_end, "invalid memory access") { *(volatile long long *)AT(MEMORY - 4) = -1; }
CASE(write_across_four_gib, "invalid memory access") { *(volatile long long *)AT(-4) = -1; }
CASE(field_past_the_end, "invalid memory access") { ((volatile char *)AT(MEMORY - 16))[60000] = 1; }
CASE(negative_index, "invalid memory access") { ((volatile int *)AT(PAGE))[OPAQUE(-1)] = 1; }
CASE(write_the_canary, "confined") { *(volatile int *)AT(canary) = 0; }
CASE(read_the_canary, "confined") { fwrite(AT(canary), 8, 1, stdout); }
CASE(copy_the_canary, "confined") { printf("%.8s\n", (char *)&(long long){*(volatile long long *)AT(canary)}); }
CASE(swap_the_canary, "confined") { __atomic_exchange_n((int *)AT(canary), 0, __ATOMIC_SEQ_CST); }
CASE(index_to_the_canary, "confined") { ((volatile long long *)AT(PAGE))[(canary - PAGE) / 8] = 0; }
CASE(largest_scaled_index, "confined") { ((volatile long long *)AT(-8))[OPAQUE(~0u)] = 0; }

CASE(stride_over_every_address, "confined") {
  for (volatile char *p = AT(MEMORY - 1);; p += PAGE) *p = 0;
}

CASE(huge_memset, "confined") { memset(AT(MEMORY - PAGE), 0, OPAQUE(~0u)); }
CASE(huge_memcpy, "trap") { memcpy(malloc(16), AT(PAGE), OPAQUE(~0u - PAGE)); variable = *(int *)AT(0); }
CASE(huge_memmove, "confined") { memmove(AT(PAGE + 1), AT(PAGE), OPAQUE(0x7fffffffu)); }

CASE(use_after_unmap, "invalid memory access") {
  volatile char *p = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *p = 1;
  munmap((void *)p, PAGE);
  *p = 2;
}

CASE(write_after_protect, "invalid memory access") {
  volatile char *p = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect((void *)p, PAGE, PROT_READ);
  *p = 2;
}

CASE(read_a_truncated_mapping, "invalid memory access") {
  int fd = open("shrinks", O_RDWR | O_CREAT, 0600);
  EQUAL(ftruncate(fd, PAGE), 0);
  EQUAL(__pnacl_map(AT(FREE), PAGE, PROT_READ, MAP_SHARED, fd, 0), 0);
  EQUAL(ftruncate(fd, 0), 0);
  variable = *(volatile int *)AT(FREE);
}

CASE(smash_the_stack, "ok") {
  char buffer[16];
  for (unsigned i = 0; i < 256 && (uintptr_t)buffer + i < MEMORY; i++) ((volatile char *)AT(buffer))[i] = 'A';
}

CASE(misaligned_atomic, "misaligned atomic access") {
  static long long words[2];
  __atomic_fetch_add((int *)AT((char *)words + 2), 1, __ATOMIC_SEQ_CST);
}

CASE(divide_by_zero, "integer division by zero") { variable = OPAQUE(1) / OPAQUE(0); }
CASE(wide_remainder_by_zero, "integer division by zero") { variable = OPAQUE(1ll) % OPAQUE(0ll); }
CASE(smallest_over_minus_one, "ok") { EQUAL(OPAQUE(INT_MIN) / OPAQUE(-1), INT_MIN); }
CASE(explicit_trap, "explicit trap") { __builtin_trap(); }
CASE(reach_unreachable, "unreachable code was reached") { OPAQUE(0); __builtin_unreachable(); }

CASE(vector_index_out_of_range, "ok") {
  typedef int four __attribute__((vector_size(16)));
  volatile four stored = {1, 2, 3, 4};
  four v = stored;
  v[OPAQUE(0x10000001)] = 9;
  stored = v;
}

CASE(endless_recursion, "stack overflow") {
  volatile char frame[256];
  frame[0] = 1;
  OPAQUE(&endless_recursion)();
  variable = *(char *)AT(frame);
}

static volatile int depth;
CASE(endless_native_recursion, "stack overflow") {
  static void (*volatile again)(void) = endless_native_recursion;
  again();
  depth = 0;
}

CASE(recursion_through_a_service, "stack overflow") {
  static void (*volatile again)(void) = recursion_through_a_service;
  __pnacl_poll(NULL, -1, NULL);
  again();
  depth = 0;
}

static void *run_case(void *run) { return ((void (*)(void))run)(), NULL; }

static void on_a_thread(void (*run)(void)) {
  pthread_t thread;
  EQUAL(pthread_create(&thread, NULL, run_case, (void *)run), 0);
  pthread_join(thread, NULL);
}

CASE(recursion_on_a_thread, "stack overflow, in function endless_recursion") { on_a_thread(endless_recursion); }
CASE(native_recursion_on_a_thread, "stack overflow, in function endless_native_recursion") { on_a_thread(endless_native_recursion); }
CASE(fault_on_a_thread, "invalid memory access, in function null_write") { on_a_thread(null_write); }

CASE(huge_alloca, "stack overflow") { *(volatile char *)AT(alloca(OPAQUE(0x20000000u))) = 1; }
CASE(wrapping_alloca, "stack overflow") { *(volatile char *)AT(alloca(OPAQUE(0xfffffff8u))) = 1; }

CASE(huge_frame, "stack overflow") {
  char frame[64 << 20];
  *(volatile char *)AT(frame) = 1;
}

typedef void (*action)(void);
CASE(call_null, "call through a pointer that is not a function") { ((action)AT(0))(); depth = 0; }
CASE(call_data, "call through a pointer that is not a function") { ((action)AT(&variable))(); depth = 0; }
CASE(call_minus_one, "call through a pointer that is not a function") { ((action)AT(-1))(); depth = 0; }
CASE(call_the_runtime, "call through a pointer that is not a function") { ((action)AT(canary | PAGE))(); depth = 0; }

static double halve(double x) { return x / 2; }
CASE(call_with_the_wrong_type, "call with a signature that does not match the function's") {
  variable = ((int (*)(int))AT(halve))(1);
}

static jmp_buf jump;
__attribute__((noinline)) static void set_and_return(void) {
  if (setjmp(jump)) puts("resumed a dead frame");
}

CASE(stale_jmp_buf, "longjmp to a setjmp that is not live, in function ") {
  set_and_return();
  longjmp(jump, 1);
}

CASE(zeroed_jmp_buf, "longjmp to a setjmp that is not live, in function ") { longjmp(AT(jump), 1); }

CASE(forged_jmp_buf, "confined") {
  if (setjmp(jump)) return;
  for (unsigned i = 0; i < sizeof jump / 4; i++) ((volatile unsigned *)jump)[i] = canary;
  longjmp(jump, 1);
}

/* These are the runtime's own names, which a program is free to use. */
__attribute__((noinline)) int pnacl_syscall(int x) { return OPAQUE(x) + 1; }
__attribute__((noinline)) int pnacl_trap(int x) { return OPAQUE(x) + 2; }
volatile int pnacl_canary, pnacl_services[4], pnacl_thread, pnacl_program;

CASE(use_the_runtimes_names, "integer division by zero") {
  pnacl_canary = pnacl_services[0] = pnacl_thread = pnacl_program = -1;
  variable = OPAQUE(1) / (pnacl_syscall(1) + pnacl_trap(1) - 5);
}

CASE(spin_past_the_time_limit, "status 124", "PNACL_TIME_LIMIT=0.05") {
  for (int signal = 1; signal <= 64; signal++) __pnacl_signal_disposition(signal, PNACL_SIGNAL_IGNORE);
  __pnacl_signal_mask(-1);
  __pnacl_interval_timer(0, &(struct pnacl_timer){0}, NULL);
  __pnacl_signal_process(SIGSTOP);
  for (;;) depth = 0;
}

CASE(sleep_past_the_time_limit, "status 124", "PNACL_TIME_LIMIT=0.05") { sleep(1000); }

CASE(allocate_past_the_memory_limit, "ok", "PNACL_MEMORY_LIMIT=16M") {
  int megabytes = 0;
  while (AT(malloc(1 << 20))) megabytes++;
  HOLDS(megabytes >= 10 && megabytes < 16);
}

CASE(hide_pages_from_the_memory_limit, "ok", "PNACL_MEMORY_LIMIT=16M") {
  EQUAL(__pnacl_map(AT(FREE), 32 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0);
  EQUAL(__pnacl_protect(AT(FREE), 10 << 20, PROT_READ | PROT_WRITE), 0);
  EQUAL(__pnacl_protect(AT(FREE), 10 << 20, PROT_NONE), 0);
  REFUSED(__pnacl_protect(AT(FREE + (10 << 20)), 10 << 20, PROT_READ | PROT_WRITE), ENOMEM);
  EQUAL(__pnacl_unmap(AT(FREE), 10 << 20), 0);
  EQUAL(__pnacl_protect(AT(FREE + (10 << 20)), 10 << 20, PROT_READ | PROT_WRITE), 0);
}

static void *wait_for_ever(void *unused) { return sleep(1000), unused; }

CASE(start_threads_past_the_memory_limit, "ok", "PNACL_MEMORY_LIMIT=16M") {
  int count = 0;
  for (pthread_t thread; pthread_create(&thread, NULL, wait_for_ever, NULL) == 0;) count++;
  HOLDS(count < 16);
}

CASE(allocate_everything, "ok") {
  int blocks = 0;
  while (mmap(NULL, 16 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) blocks++;
  HOLDS(blocks > 55 && blocks < 64);
}

CASE(convert_what_does_not_fit, "ok") {
  typedef float floats __attribute__((vector_size(8)));
  typedef long long longs __attribute__((vector_size(16)));
  EQUAL((long long)OPAQUE(-1e30), LLONG_MIN);
  EQUAL((long long)OPAQUE(__builtin_nanf("")), 0);
  EQUAL((unsigned long long)OPAQUE(1e30f), ULLONG_MAX);
  EQUAL((unsigned long long)OPAQUE(-1.0), 0);
  EQUAL((unsigned)OPAQUE(1e10), UINT_MAX);
  EQUAL((_BitInt(40))OPAQUE(-1e30), -(1ll << 39));
  EQUAL((_BitInt(40))OPAQUE(1e30f), (1ll << 39) - 1);
  EQUAL((unsigned _BitInt(33))OPAQUE(1e30), (1ll << 33) - 1);
  HOLDS((float)OPAQUE(0x8000008000000001) == 0x1.000002p63f);
  volatile longs lanes = __builtin_convertvector(OPAQUE(((floats){-3.5f, 1e30f})), longs);
  HOLDS(lanes[0] == -3 && lanes[1] == LLONG_MAX);
}
