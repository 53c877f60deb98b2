/* The runtime of a WebAssembly module: the services, over WASI preview 1. PNACL_LIBRARY and PNACL_THREADS choose its form.
 *
 * wasm-ld keeps only what the program's services reach. So a service calls the code of a rarer one through a pointer
 * that the rarer one sets, and that is volatile, or clang would make the call direct. Each part uses only those above it. */
#define PNACL_RUNTIME
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../services.h"
#include "../core/runtime.h"
#include "linux.h"
#include "preview1.h"

static const char *cause_of_fault(int, bool) __attribute__((unused));
#include "../core/causes.c"
#include "builtins.c"
#include "machine.c"
#include "exit.c"
#if PNACL_THREADS
#include "threads.c"
#else
#include "one_thread.c"
#endif
#include "start.c"
#include "system.c"
#include "signals.c"
#include "descriptors.c"
#include "io.c"
#include "pipes.c"
#include "poll.c"
#include "control.c"
#include "locks.c"
#include "memory.c"
#include "devices.c"
#include "file_maps.c"
#include "resolve.c"
#include "paths.c"
#include "directories.c"
#include "absent.c"
