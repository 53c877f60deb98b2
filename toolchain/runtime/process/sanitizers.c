/* The sanitizers' settings. They are for the toolchain's own code in the program, so they stay out of its environment. */

static const char *sanitizer_options[3];

/* `pnacl run` passes them under the longer names. */
static void keep_sanitizer_options(void) {
  static const char *const names[] = {"PNACL_ASAN_OPTIONS", "PNACL_LSAN_OPTIONS", "PNACL_UBSAN_OPTIONS"};
  for (size_t i = 0; i < COUNT(names); i++)
    if (!*(sanitizer_options[i] = setting(names[i]))) sanitizer_options[i] = setting(after(names[i], "PNACL_"));
}

static int service_sanitizer_options(uint32_t which, address buffer, uint32_t size) {
  if (which >= COUNT(sanitizer_options)) return -EINVAL;
  const char *text = sanitizer_options[which];
  uint32_t needed = *text ? length_of(text) + 1 : 0;
  if (needed <= size) TRY(copy_out(buffer, text, needed));
  return needed;
}
