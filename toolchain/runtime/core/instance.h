/* All that the runtime knows of one running program. A nexe has one instance, and a host any number.
 *
 * The files of core/ serve both. What they need of process/ or embed/ is declared at the end. */

typedef int mutex;

struct file {
  int host;
  int users;
  const struct name *grant; /* that it was opened under; null for streams, pipes and devices */
  bool borrowed;            /* others use the host's descriptor too, so it is never closed */
  uint8_t stream;           /* 1 more than the number of a standard stream that the host serves, or 0 */
};

struct descriptor {
  struct file *file;
  bool close_on_exec; /* only remembered: there is no exec */
};

enum kind {
  WRITABLE,
  READ_ONLY,
  ZONES,  /* the host's time zones, which every program may read */
  ALIAS,  /* how the user spelled a grant, if that was through a symbolic link */
  DEVICE,
  STREAM, /* one of the program's descriptors */
  PLACE,  /* an ungranted working directory */
};

/* Paths have no ".", "..", or doubled or final slash, so the root is "". */
struct name {
  enum kind kind;
  const char *path;
  const char *host_path;  /* of a grant, an alias or a device */
  struct file *directory; /* of a grant */
  int fd;                 /* of a stream */
};

/* The large parts come last, since a page costs nothing until it is used. */
struct instance {
  const struct program *program;
  char **arguments;
  char **variables; /* the settings among them; after choose_environment, the program's */
  /* The state of each page. Translated code may read this too, so it covers every 32-bit address. */
  volatile uint8_t *pages;
  mutex memory_mutex, files_mutex;
  uint64_t memory_limit, memory_charged;
  unsigned umask;    /* besides the process's own */
  int file_count;    /* no later entry of files has been used */
  int host_ceiling;  /* the process's descriptors from this one up are not for the program, unless it is 0 */
  size_t paths_used;
  struct name names[257];
  struct file files[2 * PNACL_MAX_FILES];
  struct descriptor descriptors[PNACL_MAX_FILES];
  struct {
    struct file *directory;
    char path[PNACL_MAX_PATH]; /* if there is no directory: the empty one that the program is in */
  } cwd;
  char paths[32 * PNACL_MAX_PATH]; /* of the names */
};

static struct instance *this_instance(void);
#define self (this_instance())

/* Where an address of the program lies. Check it first. */
static void *native(address at);

/* Replaces pages of the sandbox. */
static int map_zeros(address at, uint32_t size, int protection);

/* What a page that holds a file has in its state, besides the usual. */
static uint8_t file_page_state(void);

/* Frees the native stacks that wait for another thread. The caller holds memory_mutex. */
static void release_idle_stacks(void);

/* A system call that may block. It does not start while the thread has signals to look at. */
static long blocking_call(word a, word b, word c, word d, word e, word f, word number);
#define blocking_sys(name, ...) BLOCKING_CALL(NR_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define BLOCKING_CALL(number, a, b, c, d, e, f, ...)                                               \
  blocking_call((word)(a), (word)(b), (word)(c), (word)(d), (word)(e), (word)(f), number)

/* Ends the program, for a reason that is the strings together. */
static _Noreturn void refuse(const char **texts);
#define REFUSE(...) refuse((const char *[]){__VA_ARGS__, NULL})

/* The host's path of a directory; ENOENT means that it was removed. */
static int host_path_of(int fd, char path[PNACL_MAX_PATH]);

/* Reads from, or with PROT_READ writes to, a file that has a stream. */
static int transfer_stream(const struct file *file, int access, address buffer, uint32_t size);

/* A POSIX lock, with F_GETLK, F_SETLK and F_SETLKW counted from 0; and what closing a descriptor does to those. */
static int lock_for_program(const struct file *file, int command, struct flock *lock);
static void drop_locks(const struct file *file);
