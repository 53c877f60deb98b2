/* Reports what it was given. It uses the services alone, so it builds at once and holds no libc. */
int __pnacl_exit(int status);
int __pnacl_arguments(char *buffer, unsigned size);
int __pnacl_environment(char *buffer, unsigned size);
int __pnacl_heap_start(void);
int __pnacl_map(void *address, unsigned size, int protection, int flags, int fd, long long offset);
int __pnacl_open(int dir, const char *path, int flags, unsigned mode);
int __pnacl_read(int fd, void *buffer, unsigned size);
int __pnacl_write(int fd, const void *buffer, unsigned size);
int __pnacl_has_feature(const char *name);

enum { CURRENT_DIR = -100, CREATE_FOR_WRITING = 0101, READ_WRITE = 3, PRIVATE_ANONYMOUS = 0x22 };

static char words[8192], block[4096];

__attribute__((noinline)) static char *next(char *word) {
  while (*word++) {
  }
  return word;
}

__attribute__((noinline)) static void say(const char *line) {
  __pnacl_write(1, line, next((char *)line) - line - 1);
  __pnacl_write(1, "\n", 1);
}

static void say_all(int size) {
  for (char *word = words; word < words + size; word = next(word)) say(word);
}

static int copy(int fd) {
  for (int size; (size = __pnacl_read(fd, block, sizeof block)) > 0;) __pnacl_write(1, block, size);
  return fd < 0;
}

static int obey(int size) {
  char *command = next(words), *operand = next(command);
  switch (*command) {
  case 'a': say_all(size); return 0;
  case 'c': return copy(__pnacl_open(CURRENT_DIR, operand, 0, 0));
  case 'e': say_all(__pnacl_environment(words, sizeof words)); return 0;
  case 'f': say(__pnacl_has_feature("simd256") ? "wide" : "narrow"); return 0;
  case 'i': return copy(0) + 42;
  case 'm': return __pnacl_map((void *)__pnacl_heap_start(), 128 << 20, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0) < 0;
  case 's': say("spinning"); for (;;) *(volatile char *)block = 0;
  case 't': __builtin_trap();
  case 'w': return __pnacl_open(CURRENT_DIR, operand, CREATE_FOR_WRITING, 0666) < 0;
  default: say("hello"); return 0;
  }
}

void _start(void) { __pnacl_exit(obey(__pnacl_arguments(words, sizeof words - 2))); }

void __pnacl_thread_main(void *argument) { (void)argument; }
