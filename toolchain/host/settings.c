/* Options, as the variables that a nexe would be started with. */

/* With no bytes, it only counts. */
struct text {
  char *bytes;
  size_t size;
};

static void append_byte(struct text *text, char c) {
  if (text->bytes) text->bytes[text->size] = c;
  text->size++;
}

static void append(struct text *text, const char *part, bool escapes) {
  for (; *part; append_byte(text, *part++))
    if (escapes && (*part == '\\' || *part == ':' || *part == '=')) append_byte(text, '\\');
}

static void append_dirs(struct text *text, const pnacl_options *options, const char *name, bool writable) {
  size_t start = text->size;
  for (size_t i = 0; i < options->dir_count; i++) {
    const pnacl_dir *dir = options->dirs + i;
    if (!dir->writable == writable) continue;
    append(text, text->size == start ? name : ":", false);
    append(text, dir->path, true);
    append_byte(text, '=');
    append(text, dir->at ? dir->at : "", true);
  }
  if (text->size != start) append_byte(text, 0);
}

static bool is_overridden(const char *const *variable) {
  size_t length = strcspn(*variable, "=") + 1;
  for (const char *const *later = variable + 1; *later; later++)
    if (!strncmp(*later, *variable, length)) return true;
  return false;
}

static void append_settings(struct text *text, const pnacl_options *options) {
  char limit[48];
  append(text, "PNACL_ENV=*", false), append_byte(text, 0);
  append_dirs(text, options, "PNACL_DIRS=", true);
  append_dirs(text, options, "PNACL_READONLY_DIRS=", false);
  if (options->memory_limit) {
    snprintf(limit, sizeof limit, "PNACL_MEMORY_LIMIT=%llu", MIN((unsigned long long)options->memory_limit, 1ull << 39));
    append(text, limit, false), append_byte(text, 0);
  }
  for (const char *const *variable = options->variables; variable && *variable; variable++)
    if (!is_overridden(variable)) append(text, *variable, false), append_byte(text, 0);
}

/* Free the bytes. */
static error_t settings_of(const pnacl_options *options, struct text *text) {
  for (size_t i = 0; i < options->dir_count; i++)
    if (!options->dirs || !options->dirs[i].path || !*options->dirs[i].path) return error_of(PNACL_ERROR_MISUSE, "directory %zu has no path", i + 1);
  for (const char *const *variable = options->variables; variable && *variable; variable++) {
    size_t length = strcspn(*variable, "=");
    if (!length || !(*variable)[length] || !strncmp(*variable, "PNACL_", 6))
      return error_of(PNACL_ERROR_MISUSE, "cannot set the variable \"%.*s\": write NAME=VALUE, with a name that does not start with PNACL_", (int)MIN(length, 100), *variable);
  }
  append_settings(text, options);
  *text = (struct text){malloc(text->size), 0};
  if (!text->bytes) return no_host_memory();
  return append_settings(text, options), NULL;
}
