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
  uint8_t family, type;     /* of a socket that the program made, or 0 */
  volatile bool serves;     /* the socket is bound as a grant allows */
  int directory;            /* the host's descriptor that a Unix socket's name goes through, or -1 */
  mutex mutex;              /* for binding a socket, and for checking a datagram's sender */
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

/* An IPv4 address is mapped into IPv6's. Only a link-local one has a scope. */
struct endpoint {
  uint8_t ip[16];
  uint32_t scope, port;
};

enum network_right { CONNECT = 1, LISTEN = 2 };

struct network_grant {
  struct endpoint at;
  enum network_right right;
  bool any_address, any_port;
  const char *name; /* in the settings */
  size_t name_length;
};

/* Where a thread is, or where a suspended one goes on. */
struct place {
  word pc, sp, fp;
};

/* What backtraces need of an image. All its instances share it. */
struct code {
  const struct program *program;
  const unsigned char *lines, *lines_end;
  volatile struct step { /* a cache: how to get from a place to its caller */
    uint32_t check, offset, saved, flags;
  } steps[2048];
};

/* A way up one native stack. */
struct walk {
  struct code *code;
  word stack_bottom, stack_size, work;
  struct place at;
  word link; /* the return address of a function that has not saved it */
};

/* The places that stand for a thread's own if it aborts. */
struct blame {
  address places;
  uint32_t count;
};

/* The large parts come last, since a page costs nothing until it is used. */
struct instance {
  const struct program *program;
  char **arguments;
  char **variables; /* the settings among them; after choose_environment, the program's */
  /* The state of each page. Translated code may read this too, so it covers every 32-bit address. */
  volatile uint8_t *pages;
  mutex memory_mutex, files_mutex, network_mutex;
  uint64_t memory_limit, memory_charged;
  unsigned umask;    /* besides the process's own */
  int file_count;    /* no later entry of files has been used */
  int host_ceiling;  /* the process's descriptors from this one up are not for the program, unless it is 0 */
  bool is_sampled;   /* for a profile */
  size_t paths_used;
  unsigned network_rights, network_count, sender_count;
  uint64_t datagram_count;
  struct name names[257];
  struct file files[2 * PNACL_MAX_FILES];
  struct descriptor descriptors[PNACL_MAX_FILES];
  struct {
    struct file *directory;
    char path[PNACL_MAX_PATH]; /* if there is no directory: the empty one that the program is in */
  } cwd;
  char paths[32 * PNACL_MAX_PATH]; /* of the names. From here on, an entry is written before it is used. */
  struct network_grant network[256];
  struct sender {
    struct endpoint at;
    uint64_t heard; /* the datagram_count of its last */
  } senders[4096];
  struct local_name {
    char host[108], given[108];
  } local_names[2 * PNACL_MAX_FILES]; /* of the files that have a directory */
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

/* Readies a walk of this thread's stack, but for where it starts. */
static void prepare_own_walk(struct walk *);
static struct blame *own_blame(void);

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
