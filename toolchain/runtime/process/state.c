/* The one instance of a nexe. Its sandbox has base 0. */

extern const struct program pnacl_program;
extern const char __start_pnacl_text[], __stop_pnacl_text[];

/* The only thread-local variable in a nexe. */
_Thread_local struct registers pnacl_thread __attribute__((tls_model("local-exec")));

volatile uint8_t pnacl_pages[1 << 16];

static struct instance *this_instance(void) {
  static struct instance only;
  return &only;
}

static void *native(address at) { return (void *)(word)at; }
