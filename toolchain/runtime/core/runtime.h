/* The portable machine, and the runtime's interface to translated code. */

/* These repeat internal/target/abi/machine.go. */
enum {
  PAGE = 64 << 10,
  MEMORY_SIZE = 1 << 30,
  DATA_START = PAGE,
  STACK_SIZE = 8 << 20,
};

enum {
  TRAP_EXPLICIT = 1,
  TRAP_UNREACHABLE,
  TRAP_DIVIDE_BY_ZERO,
  TRAP_STACK_OVERFLOW,
  TRAP_MEMORY,
  TRAP_MISALIGNED_ATOMIC,
  TRAP_NOT_A_FUNCTION,
  TRAP_SIGNATURE,
  TRAP_LONGJMP,
};

enum { LARGEST_NATIVE_STACK = 64 << 20 }; /* a program's first thread has that */

enum { STACK_TOP_SIZE = 32 }; /* of the record that ends a program's native stack */

enum { STATUS_TIME_LIMIT = 124, STATUS_RUNTIME = 125, STATUS_TRAP = 134 };

/* A pointer from the program. It means nothing until memory.c has checked it. */
typedef uint32_t address;

/* These and the structs below repeat internal/target/validate/header.go. */
enum {
  IMAGE_VERSION = 1,
  LARGEST_IMAGE = 512 << 20,
  FIXED_ADDRESS = 0x50400000, /* of an image on a 32-bit ISA */
  LARGEST_LIBRARY_FRAME = 448 << 10,
  ENTRY_ARGUMENTS = 16,
  TRANSFER_SIZE = 512,
  SERVICE_SLOTS = 128,
};

/* The header of an image, which is a program's or a library's code with its tables. Places count from the header. */
struct program {
  uint32_t version;
  char isa[12];
  uint32_t size, text, frame_limit, functions, function_count;
  uint32_t start, thread_main, call; /* entry points, of which a program has no `call` */
  uint32_t cpu_needs, frame_index, data, data_size;
  address readonly_end, data_end, exports;
  uint32_t build_id; /* its note, if the image was made with a table of lines */
};

/* Both count from the entry itself. The table is sorted. */
struct function {
  int32_t code, name;
};

static inline const char *in_image(const struct program *program, uint32_t place) { return (const char *)program + place; }

/* The name of the function that holds an address; or null, if that is not in the image's code. */
static inline const char *function_at(const struct program *program, uintptr_t pc) {
  const struct function *f = (const void *)in_image(program, program->functions);
  if (pc - (uintptr_t)program - program->text >= program->size - program->text) return NULL;
  for (uint32_t count = program->function_count; count > 1; count -= count / 2)
    if ((uintptr_t)(f + count / 2) + f[count / 2].code <= pc) f += count / 2;
  return (const char *)f + f->name;
}

/* Code writes its return address somewhere in each frame that calls, and may touch nothing else. So two frames, or one
 * and the runtime's own, can lie below the last place that was touched. */
#define STACK_GUARD(frame_limit) (2 * (frame_limit) + (128 << 10))

/* A thread's own state on the portable machine. The code may put anything here. */
struct registers {
  address stack_pointer, stack_limit, thread_pointer;
  uint32_t unwinding;
};

/* All that code knows of the runtime. The thread block proper is the 64 bytes from `registers` on. */
struct thread_block {
  _Alignas(64) unsigned char transfer[TRANSFER_SIZE];
  struct registers registers;
  void *const *volatile services;
  volatile uint8_t *pages;
  /* Only the low 32 bits of the reason count. Without a return address, the place is the trap's own. */
  void (*trap)(unsigned long reason, const void *return_address);
  char *base; /* of a library's sandbox, for debuggers */
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Returns from the caller if the expression gives an error. */
#define TRY(expression)                                                                            \
  do {                                                                                             \
    long error_ = (expression);                                                                    \
    if (error_ < 0) return error_;                                                                 \
  } while (0)
