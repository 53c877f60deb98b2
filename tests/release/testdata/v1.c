/* The source of v1/frozen.pexe, for the record: that file is never built again. It uses no libc. */
int __pnacl_exit(int status);
int __pnacl_open(int dir, const char *path, int flags, unsigned mode);
int __pnacl_read(int fd, void *buffer, unsigned size);
int __pnacl_write(int fd, const void *buffer, unsigned size);

typedef int lanes __attribute__((vector_size(16)));

static char note[] = "/data/note.txt";
static volatile int seven = 7;
static _Atomic int counter = 35;

static long long product(void) { return 3000000000LL * seven; }
static long long root(void) { return __builtin_elementwise_sqrt(seven * 7e6); }
static long long bits(void) { return __builtin_popcount(seven * 73); }
static long long atomic(void) { return counter += seven; }

static long long vector(void) {
  volatile lanes v = {1, 2, 3, 4};
  lanes w = v * seven;
  return w[0] + w[3];
}

static long long stack(void) {
  volatile char cells[seven];
  for (int i = 0; i < seven; i++) cells[i] = i * i;
  return cells[seven - 1];
}

static long long (*volatile table[])(void) = {product, root, bits, atomic, vector, stack};

void _start(void) {
  char text[32];
  for (unsigned i = 0; i < sizeof table / sizeof *table; i++) {
    char *end = text + sizeof text, *digits = end;
    *--digits = '\n';
    for (long long n = table[i](); n; n /= 10) *--digits = '0' + n % 10;
    __pnacl_write(1, digits, end - digits);
  }
  int file = __pnacl_open(-100, note, 0, 0);
  if (file >= 0) __pnacl_write(1, text, __pnacl_read(file, text, sizeof text));
  __pnacl_exit(0);
}

void __pnacl_thread_main(void *argument) { (void)argument; }
