/* For cpu.c. The bits are those of Linux's asm/hwcap.h. */

/* The auxiliary vector follows the host's variables. */
static bool has_capability(int bit) {
  char **end = self->variables;
  while (*end++) {}
  for (word *entry = (word *)end; entry[0]; entry += 2)
    if (entry[0] == AUX_HWCAP) return entry[1] >> bit & 1;
  return false;
}

#ifdef __arm__
#define CPU_FEATURES(X) X("hwdiv-arm", has_capability(17))
#else
#define CPU_FEATURES(X) X("lse", has_capability(8))
#endif
