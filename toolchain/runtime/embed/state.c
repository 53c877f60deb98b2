/* Where an instance and its threads keep their state. An instance is one reservation:
 *
 *   guard | the sandbox | guard | pnacl_instance, pnacl_shared
 *
 * Each channel that is used has a native stack. That is aligned to its size, and has its thread's record at its top. So any code that
 * runs on it finds that record, and the instance, from the stack pointer alone. */

enum {
  NATIVE_STACK = 8 << 20,
  NATIVE_GUARD = 1 << 20, /* at the bottom of each */
  THREADS = IS_64_BIT ? PNACL_CHANNELS : 128,
};

static inline __attribute__((always_inline)) void switch_to(struct place *from, struct place *to) { SWITCH(from, to, ""); }

struct thread {
  struct pnacl_instance *instance;
  struct pnacl_channel *channel;
  long mapping; /* of twice the stack's size, for the alignment */
  struct place host, guest, pause;
  volatile int id;       /* of the host's thread, while that is inside enter */
  volatile bool waiting; /* in a system call that may block */
  bool paused;           /* see enter.c */
  bool abandoned;        /* its frames are dead, since the instance failed */
  bool charged;          /* it counts against the memory limit */
  int own_id;            /* as the library knows it */
  address argument;
  volatile address inbox;
  struct blame blame;
  struct thread_block block; /* it ends the stack */
};

_Static_assert(sizeof(struct thread) - offsetof(struct thread, block.registers) == 64, "see docs/modules.md");
_Static_assert(NATIVE_GUARD >= STACK_GUARD(LARGEST_LIBRARY_FRAME), "");

/* Machine code in memory: a module's, or the runtime's own. */
struct image {
  const unsigned char *text_start, *text_end;
};

struct pnacl_module_image {
  struct image image;
  word size; /* of the image, and of the table of lines after it */
  struct code code;
};

_Static_assert(sizeof(struct pnacl_module_image) <= PAGE, "it lies in the page before the image");

enum { LOCKED_FILES = 256 };

struct pnacl_instance {
  struct pnacl_shared *shared;
  char *base, *reservation;
  word reservation_size;
  struct pnacl_module_image *module; /* from here on, all is cleared for the next instance */
  int memory_file; /* that backs the sandbox, in a server; or -1 */
  volatile int failing, traced;
  mutex bootstrap_mutex, locks_mutex;
  int locked_count;
  volatile uint32_t stack_count; /* no higher channel has a stack */
  struct instance core;
  struct thread *volatile threads[THREADS]; /* by channel; null without a stack */
  struct locked_file {
    uint64_t device, inode;
    struct file *holder;
  } locked[LOCKED_FILES];
  _Alignas(word) char settings[]; /* the strings, then the list of them */
};

static struct thread *thread_on(word stack) { return (struct thread *)((stack | (NATIVE_STACK - 1)) + 1) - 1; }

/* Whether each aligned range of that size is a native stack. Most of it is never touched. */
static volatile bool stack_map[((uint64_t)1 << (IS_64_BIT ? 48 : 32)) / NATIVE_STACK];

static volatile bool *is_stack(word at) { return stack_map + at / NATIVE_STACK % COUNT(stack_map); }

/* Not for a signal handler, which has a stack of its own. */
static struct thread *this_thread(void) { return thread_on(stack_register); }

static struct instance *this_instance(void) { return &this_thread()->instance->core; }

static void *native(address at) { return this_thread()->instance->base + at; }

enum services { ORDINARY, TENTATIVE, STOPPED };
static void *const *service_table(enum services);
