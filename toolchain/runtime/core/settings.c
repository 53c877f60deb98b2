/* What the kernel and the user hand to a new process. */

static struct {
  word page_size, vdso, more_capabilities;
  uint32_t uid, gid;
  const char *executable;
} host;

static void read_auxiliary_vector(const word *entry) {
  for (; entry[0]; entry += 2) {
    switch (entry[0]) {
    case AUX_PAGE_SIZE: host.page_size = entry[1]; break;
    case AUX_EUID: host.uid = entry[1]; break;
    case AUX_EGID: host.gid = entry[1]; break;
    case AUX_HWCAP2: host.more_capabilities = entry[1]; break;
    case AUX_EXECUTABLE: host.executable = (const char *)entry[1]; break;
    case AUX_VDSO: host.vdso = entry[1]; break;
    }
  }
}

/* It follows the arguments and the variables. */
static const word *find_auxiliary_vector(const word *initial_stack) {
  const word *at = initial_stack + initial_stack[0] + 2;
  while (*at++) {}
  return at;
}

/* A setting's value; one that is absent is empty. */
static const char *setting(const char *name) {
  for (char **variable = self->variables; *variable; variable++) {
    const char *rest = after(*variable, name);
    if (rest && *rest == '=') return rest + 1;
  }
  return "";
}

static const char *read_digits(const char *text, uint64_t *value) {
  for (*value = 0; *text >= '0' && *text <= '9' && *value >> 40 == 0; text++) *value = *value * 10 + (*text - '0');
  return text;
}

/* In bytes, or 0 for none. */
static uint64_t memory_limit_setting(void) {
  const char *text = setting("PNACL_MEMORY_LIMIT");
  if (!*text) return 0;
  uint64_t limit;
  const char *unit = read_digits(text, &limit);
  int shift = *unit == 'K' ? 10 : *unit == 'M' ? 20 : *unit == 'G' ? 30 : 0;
  if (limit == 0 || unit[shift != 0] || limit << shift >> shift != limit)
    REFUSE("PNACL_MEMORY_LIMIT is \"", text, "\": give a size, as in 1048576, 64M or 1G");
  return limit << shift;
}

struct timeval {
  long seconds, microseconds;
};

static bool is_requested(const char *variable, const char *names) {
  if (after(variable, "PNACL_")) return false;
  while (*names) {
    size_t length = 0, same = 0;
    while (names[length] && names[length] != ':') length++;
    while (same < length && names[same] == variable[same]) same++;
    if ((length == 1 && *names == '*') || (same == length && variable[length] == '=')) return true;
    names += length + (names[length] == ':');
  }
  return false;
}

/* Drops the settings, so it comes last. The rest is sorted, since qemu reverses the order. */
static void choose_environment(void) {
  const char *names = setting("PNACL_ENV"), *program_name = setting("PNACL_ARGV0");
  if (*program_name && self->arguments[0]) self->arguments[0] = (char *)program_name;
  size_t count = 0;
  for (char **next = self->variables, *variable; (variable = *next); next++) {
    if (!is_requested(variable, names)) continue;
    size_t i = count++;
    for (; i > 0 && compare(self->variables[i - 1], variable) > 0; i--) self->variables[i] = self->variables[i - 1];
    self->variables[i] = variable;
  }
  self->variables[count] = NULL;
}
