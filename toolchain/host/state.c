/* The host's records, and how a handle finds its instance. */

typedef const pnacl_error *error_t;

enum { MESSAGE_SIZE = 1024, TAIL_SIZE = 512, SLOTS = 1 << 16 };

/* All that a call on a kept thread needs, one load away. */
struct shortcut {
  uint64_t id;
  const pnacl_library *library;
  const uint32_t *functions;
  struct pnacl_channel *channel;
  struct pnacl_frame *frame;
  uint32_t frame_address, number;
  struct pnacl_instance *instance;
};

/* A thread of the host. The record outlives the thread and serves a later one, since instances point to it. */
struct caller {
  struct thread *kept, *inside; /* see keeping.c */
  struct shortcut shortcut;
  uint64_t last_id;
  uint32_t streak; /* of calls to the instance last_id */
  int id;
  bool is_prepared;
  unsigned nesting, borrowings;
  uintptr_t stack_bottom, stack_margin;
  void *signal_stack;
  struct caller *next_free;
};

/* A thread of the library. A caller owns it for the length of a call. */
struct thread {
  struct instance *in;
  struct pnacl_channel *channel;
  uint32_t number;
  /* The instance's mutex guards these. */
  struct thread *next;
  struct caller *owner;
  bool is_worker, is_kept;
  uint64_t deadline;
  /* These are the owner's. */
  uint32_t first_command; /* that a new thread has yet to be given, or 0 */
  bool is_unwinding;    /* a call from the innermost callback has ended in PNACL_ERROR_UNWINDING */
  bool is_streaming[2]; /* it holds that stream's mutex */
  bool must_destroy;    /* a callback has closed the instance */
};

struct callback {
  pnacl_function function;
  uint32_t users;
};

struct server {
  int file, pipe, process;
  pthread_t monitor;
  uint32_t has_ended;
  bool serves[PNACL_CHANNELS]; /* each belongs to whoever has claimed that channel */
};

/* The record is never freed, so that a stale handle can look at its first fields. */
struct instance {
  uint64_t open_id __attribute__((aligned(8))); /* 0 once it is closed */
  uint32_t users;
  uint64_t id;
  struct instance *next_free;

  /* From here on it is zeroed for each instance. */
  const pnacl_library *library;
  struct pnacl_placement placement; /* the memory is null on a 32-bit host */
  struct server *server;            /* or null */
  uint32_t *exports;
  uint32_t time_limit;

  pthread_mutex_t mutex;
  struct thread *threads;
  unsigned revocations;
  bool is_closing, has_expired, has_new_limit, has_watchdog, watchdog_is_idle, watchdog_must_end;
  uint32_t watchdog_alarm;
  pthread_t watchdog;

  pthread_mutex_t callbacks_mutex;
  struct callback **callbacks;
  uint32_t callback_count, callback_room, freed_callbacks, next_callback;

  pnacl_stream streams[3];
  pthread_mutex_t stream_mutexes[2], tail_mutex;
  char tail[TAIL_SIZE]; /* the end of standard error */
  size_t tail_size;

  pthread_mutex_t failure_mutex;
  bool is_stopped;
  pnacl_code reason_code; /* why the host stopped it */
  char reason[MESSAGE_SIZE];
};

static pthread_mutex_t global_mutex;
static struct instance *slots[SLOTS], *free_instances;
static uint32_t slot_count;

/* The low bits of an id are its slot, and the rest count the slot's instances. */
static struct instance *new_record(void) {
  LOCK(&global_mutex);
  struct instance *in = free_instances;
  if (in) {
    free_instances = in->next_free;
    memset(&in->library, 0, sizeof *in - offsetof(struct instance, library));
  } else if (slot_count < SLOTS && (in = calloc(1, sizeof *in))) {
    in->id = slot_count;
    STORE(slots[slot_count++], in);
  }
  if (in) in->id += SLOTS;
  return in;
}

static void free_record(struct instance *in) {
  LOCK(&global_mutex);
  in->next_free = free_instances, free_instances = in;
}

static void drop(struct instance *in) { ADD(in->users, -1); }

/* Keeps an instance from being destroyed, until drop. Returns null if it is closed. */
static struct instance *hold(uint64_t id) {
  struct instance *in = id ? LOAD(slots[id % SLOTS]) : NULL;
  if (!in || LOAD(in->open_id) != id) return NULL;
  ADD(in->users, 1);
  if (LOAD(in->open_id) == id) return in;
  return drop(in), NULL;
}

static void drop_held(struct instance **in) {
  if (*in) drop(*in);
}

/* Holds an instance to the end of the function, or returns from that with an error. */
#define HOLD(in, id)                                                  \
  struct instance *in __attribute__((cleanup(drop_held))) = hold(id); \
  if (!in) return closed()

static bool has_failed(const struct instance *in) { return LOAD(in->placement.shared->failure); }
