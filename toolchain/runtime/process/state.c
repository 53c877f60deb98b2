/* The one instance of a nexe. Its sandbox has base 0. */

extern const struct program pnacl_image;

static volatile uint8_t pages[1 << 16];
static void *const services[SERVICE_SLOTS];

static _Noreturn void trap(word reason, const void *return_address);

static struct instance *this_instance(void) {
  static struct instance only;
  return &only;
}

static void *native(address at) { return (void *)(word)at; }
