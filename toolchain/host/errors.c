/* Each thread's latest error. */

static _Thread_local struct {
  pnacl_error error;
  char message[MESSAGE_SIZE], backtrace[sizeof((struct pnacl_shared *)0)->backtrace];
} latest;

/* The arguments may point into the previous error. */
static __attribute__((format(printf, 2, 3), noinline, cold)) error_t error_of(pnacl_code code, const char *format, ...) {
  char message[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(latest.message, message, strlen(message) + 1);
  latest.error = (pnacl_error){code, 0, latest.message, ""};
  return &latest.error;
}

static error_t closed(void) { return error_of(PNACL_ERROR_CLOSED, "the instance is closed, or was never made"); }
static error_t no_host_memory(void) { return error_of(PNACL_ERROR_NO_MEMORY, "the host is out of memory"); }
static error_t no_library_memory(void) { return error_of(PNACL_ERROR_NO_MEMORY, "the library is out of memory"); }
static error_t system_error(const char *what, int number) { return error_of(PNACL_ERROR_REFUSED, "cannot %s: %s", what, strerror(number)); }

const pnacl_error *pnacl_fail(const char *message) { return error_of(PNACL_ERROR_CALLBACK, "%s", message ? message : "a callback failed"); }

/* Copies text that the library may have chosen, and keeps a terminal from obeying it. */
static void copy_printable(char *to, const char *from, size_t size) {
  size_t length = 0;
  for (unsigned char c, previous = 0; length < size - 1 && (c = PEEK(from[length])); previous = c) {
    bool is_c1_control = previous == 0xc2 && c >= 0x80 && c < 0xa0;
    if (is_c1_control) to[length - 1] = '?';
    to[length++] = is_c1_control || c == 0x7f || (c < ' ' && c != '\n') ? '?' : c;
  }
  while (length && (to[length - 1] == '\n' || to[length - 1] == ' ')) length--;
  to[length] = 0;
}
