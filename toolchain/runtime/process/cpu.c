/* Refuses a CPU that lacks what the nexe was translated for.
 *
 * CPU_FEATURES lists, by LLVM's names, the Extensions of internal/target/isa, each with a test.
 * A test fails by being false, or by an illegal instruction. */

#if defined(__i386__) || defined(__x86_64__)
#include "../arch/x86_features.h"
#elif defined(__arm__) || defined(__aarch64__)
#include "../arch/arm_features.h"
#else
#include "../arch/riscv_features.h"
#endif

static const char *volatile tested_feature;

static _Noreturn void refuse_cpu(void) {
  REFUSE("this CPU lacks the feature ", tested_feature, ", which the nexe was translated for: run the pexe or the baseline's nexe");
}

static void check_cpu(void) {
  const char *needs = in_image(&pnacl_image, pnacl_image.cpu_needs);
  if (!*needs) return;
  host_on_signal(SIGILL, refuse_cpu, 0, PROGRAM_SIGNALS);
  for (const char *need = needs; *need; need += length_of(need) + 1) {
    tested_feature = need;
#define TEST(name, test) if (!compare(need, name) && !(test)) refuse_cpu();
    CPU_FEATURES(TEST)
#undef TEST
  }
  host_on_signal(SIGILL, on_fault, 0, PROGRAM_SIGNALS);
}
