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

enum { STATUS_TIME_LIMIT = 124, STATUS_RUNTIME = 125, STATUS_TRAP = 134 };

/* A pointer from the program. It means nothing until memory.c has checked it. */
typedef uint32_t address;

struct function {
  const void *code;
  const char *name;
};

/* What the translator says of a program or a library. */
struct program {
  uint32_t version, function_count, data_size, readonly_end, data_end;
  address exports; /* of a library */
  void (*start)(void);
  void (*thread_main)(address argument);
  void (*call)(address frame); /* of a library */
  const unsigned char *data;
  const struct function *functions;
};

/* A thread's own state on the portable machine. */
struct registers {
  address stack_pointer, stack_limit, thread_pointer;
  uint32_t unwinding;
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Returns from the caller if the expression gives an error. */
#define TRY(expression)                                                                            \
  do {                                                                                             \
    long error_ = (expression);                                                                    \
    if (error_ < 0) return error_;                                                                 \
  } while (0)
