/* Options, as the variables that a nexe would be started with. */

struct text {
  char *bytes;
  size_t size, room;
  bool is_cut; /* for want of memory */
};

static void append_byte(struct text *text, char c) {
  if (text->size == text->room) {
    char *larger = realloc(text->bytes, 2 * text->room + 256);
    if (!larger) return (void)(text->is_cut = true);
    text->bytes = larger, text->room = 2 * text->room + 256;
  }
  text->bytes[text->size++] = c;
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

/* The runtime checks and reads all but the names of hosts. */
static error_t append_address(struct text *text, const char *grant) {
  char name[256], number[64], entry[sizeof name + sizeof number + 16];
  size_t named = strcspn(grant, "=");
  const char *host = grant[named] ? grant + named + 1 : grant;
  size_t length = strcspn(host, ":");
  if (grant[strcspn(grant, ",")] || length >= sizeof name || !host[length] || strlen(grant) > 2 * sizeof name)
    return error_of(PNACL_ERROR_MISUSE, "cannot grant the address \"%.100s\": write HOST:PORT", grant);
  if (*host == '[' || strspn(host, "0123456789.*") == length || !strncmp(host, "localhost:", 10))
    return append(text, grant, false), append_byte(text, ','), NULL;
  struct addrinfo *found;
  snprintf(name, sizeof name, "%.*s", (int)length, host);
  if (!getaddrinfo || getaddrinfo(name, NULL, &(struct addrinfo){.type = SOCK_STREAM}, &found))
    return error_of(PNACL_ERROR_MISUSE, "cannot grant the address \"%.100s\": %s", grant,
                    getaddrinfo ? "the host was not found" : "this static program has no getaddrinfo; write NAME=ADDRESS:PORT");
  for (const struct addrinfo *each = found; each; each = each->next) {
    bool is_ipv6 = each->family == AF_INET6;
    if (!inet_ntop(each->family, each->address + (is_ipv6 ? 8 : 4), number, sizeof number)) continue;
    snprintf(entry, sizeof entry, is_ipv6 ? "%.*s=[%s]" : "%.*s=%s", (int)MIN(host == grant ? length : named, sizeof name), grant, number);
    append(text, entry, false), append(text, host + length, false), append_byte(text, ',');
  }
  freeaddrinfo(found);
  return NULL;
}

static error_t append_addresses(struct text *text, const char *name, const char *const *grants) {
  error_t error = NULL;
  if (!grants) return NULL;
  append(text, name, false);
  while (*grants && !error) error = append_address(text, *grants++);
  return append_byte(text, 0), error;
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
  *text = (struct text){0};
  append_settings(text, options);
  error_t error = append_addresses(text, "PNACL_CONNECT=", options->connect);
  if (!error) error = append_addresses(text, "PNACL_LISTEN=", options->listen);
  if (!error && text->is_cut) error = no_host_memory();
  if (error) free(text->bytes), text->bytes = NULL;
  return error;
}
