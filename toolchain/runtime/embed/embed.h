/* The interface between a host and the embedded runtime. docs/modules.md explains it. The C host
 * includes this file, and host/protocol.go repeats it; a test compares the two. */
#ifndef PNACL_EMBED_H
#define PNACL_EMBED_H

#include <stddef.h>
#include <stdint.h>

enum {
  PNACL_CHANNELS = 1024,
  PNACL_PAGE_SIZE = 1 << 16,
  PNACL_MEMORY_SIZE = 1 << 30,
  PNACL_HOST_FUNCTIONS = 1 << 30, /* function pointers from here up are the host's */
  PNACL_OPEN_OFFSET = 16,         /* of pnacl_open, from the runtime's entry point */
  PNACL_SERVER_FILE = 3,          /* in a server: the memory, then pnacl_shared, the image and the settings */
  PNACL_SERVER_PIPE = 4,          /* in a server: the numbers of the channels to serve, but for 0 */
  PNACL_SERVER_STOP = 0,          /* on that pipe: stop the instance */
};

/* The first entries of every library's table of exports. Its own follow. */
enum {
  PNACL_EXPORT_MALLOC,
  PNACL_EXPORT_FREE,
  PNACL_EXPORT_CLOSE,      /* void(void): runs destructors, flushes streams, and exits with 0 */
  PNACL_EXPORT_ADD_CALLER, /* for the runtime */
  PNACL_EXPORT_UNWOUND,    /* for the runtime */
  PNACL_FIRST_EXPORT,
};

/* A signature has three bits for the result, then three for each parameter. */
enum { PNACL_VOID, PNACL_I32, PNACL_I64, PNACL_F32, PNACL_F64, PNACL_VARIADIC_MARK, PNACL_MAX_PARAMETERS = 20 };

/* A call in either direction. It lies in the sandbox, at a multiple of 16. */
struct pnacl_frame {
  uint32_t function, unused;
  uint64_t signature;
  uint64_t slots[]; /* the arguments, each in the low bits; afterwards the first is the result */
};

/* What the host asks of a thread. */
enum {
  PNACL_START = 1,  /* on channel 0, first: set the instance up, and run its constructors */
  PNACL_ADD_CALLER, /* on a channel that the host has claimed, first: give it a stack and thread-locals */
  PNACL_RUN_THREAD, /* on the channel of a PNACL_NEW_THREAD */
  PNACL_CALL,       /* the frame at `address`; also while the thread waits for PNACL_RESUME */
  PNACL_RESUME,     /* with `value` as the result: a count, 0 or -errno */
};

/* Why a thread came back. After the last four it waits for PNACL_RESUME. */
enum {
  PNACL_RETURNED = 1,
  PNACL_UNWINDING,    /* a longjmp or an exception left a call that a host function made, and goes on when that returns */
  PNACL_THREAD_ENDED, /* clear `claimed` */
  PNACL_FAILED,       /* see pnacl_shared; the channel cannot be used again */
  PNACL_HOST_CALL,    /* the frame at `address` */
  PNACL_READ,         /* up to `size` bytes from the stream `value`, to `address` */
  PNACL_WRITE,        /* `size` bytes at `address`, to the stream `value` */
  PNACL_NEW_THREAD,   /* give channel `value` PNACL_RUN_THREAD, from a new thread of the host; or answer -EAGAIN */
};

/* One thread of an instance. Only whoever has the turn touches it, but for `claimed`. */
struct pnacl_channel {
  uint32_t claimed; /* taken by a compare-and-swap from 0 to 1 */
  uint32_t turn;    /* with a server: a futex, which is 1 while the server has the turn */
  uint32_t command, event;
  uint32_t address, size;
  int32_t value;
  uint32_t stack_pointer, stack_limit; /* a frame goes between them; the library chooses both */
  uint32_t unused[7];
};

enum {
  PNACL_TRAPPED = 1,
  PNACL_EXITED,    /* `status` is the exit status */
  PNACL_SIGNALLED, /* `status` is the signal, as from abort */
  PNACL_REFUSED,   /* the runtime could not go on, as with a folder that does not exist */
  PNACL_STOPPED,   /* by the host */
};

/* The bits of a page's state. A host may read and write what the library may. */
enum { PNACL_PAGE_READ = 1, PNACL_PAGE_WRITE = 2, PNACL_PAGE_UNSHARED = 64 /* a server's file mapping */ };

/* What a host sees of an instance, besides its memory. */
struct pnacl_shared {
  uint32_t failure; /* 0 while the instance is usable; set last */
  int32_t status;
  uint32_t exports;                    /* the address of the table of exports, after PNACL_START */
  uint32_t module_size, settings_size; /* for a server */
  uint32_t stopped;                    /* with a server: a futex, which is 1 once it has obeyed PNACL_SERVER_STOP */
  uint32_t unused[10];
  char cause[448];      /* one line */
  char backtrace[3584]; /* a line for each function, innermost first, with its file and line if those are known */
  struct pnacl_channel channels[PNACL_CHANNELS];
  volatile uint8_t pages[1 << 16];
};

struct pnacl_module_image;
struct pnacl_instance;

/* An instance in the host's own process. */
struct pnacl_placement {
  struct pnacl_instance *instance;
  struct pnacl_shared *shared;
  unsigned char *memory;
};

/* A function that returns text returns null, or why it failed. handle_signal needs up to 4 KiB of stack, as does the runtime's own
 * handler, since they write the backtrace. No other needs more than 2 KiB. */
struct pnacl_runtime {
  /* It takes a module's image, which must have been validated. Its table of lines may follow, at the next multiple
   * of PNACL_PAGE_SIZE. */
  const char *(*load)(const void *bytes, size_t size, struct pnacl_module_image **result);
  void (*unload)(struct pnacl_module_image *);
  /* The settings are NAME=VALUE strings, each with its NUL: a nexe's variables. */
  const char *(*create)(struct pnacl_module_image *, const char *settings, size_t size, struct pnacl_placement *result);
  /* Runs the channel's command until its next event. The host's thread must have an alternate
   * signal stack, and must not block the signals of faults or SIGURG. `thread` is the caller's
   * gettid(), or 0 if it does not know that. */
  void (*enter)(struct pnacl_instance *, uint32_t channel, int thread);
  /* Fails the instance. It is not done while a thread still runs in it: call it again after a pause. */
  const char *(*stop)(struct pnacl_instance *);
  /* No thread may be inside enter. */
  void (*destroy)(struct pnacl_instance *);
  /* For a signal handler that replaced the runtime's: returns 1 if the signal was a sandbox's. */
  int (*handle_signal)(int signal, void *info, void *context);
  /* For Go; see enter.c. Like enter, for PNACL_CALL and PNACL_RESUME. If it returns 1, call proceed
   * at once on the same thread, which may then be inside a signal handler. */
  unsigned long (*enter_tentatively)(struct pnacl_instance *, uint32_t channel, int thread);
  void (*proceed)(struct pnacl_instance *, uint32_t channel);
  /* Like create, but the sandbox lies at address 0 if there is room. A debugger can then follow the library's pointers. */
  const char *(*create_for_debugger)(struct pnacl_module_image *, const char *settings, size_t size, struct pnacl_placement *result);
  /* Where load has put the image. */
  const void *(*start_of)(const struct pnacl_module_image *);
};

/* Call it once. It takes entries of the auxiliary vector, with a zero after them: AT_PAGESZ, AT_EUID,
 * AT_EGID, AT_HWCAP2, and AT_SYSINFO_EHDR if the runtime may call the vDSO. */
typedef const struct pnacl_runtime *pnacl_open_function(const unsigned long *auxiliary);

#endif
