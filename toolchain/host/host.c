/* The C host: it runs libraries over the embedded runtime, as the Go package host does.
 * docs/modules.md describes what lies between the two.
 *
 * The build defines PNACL_QEMU, and puts the runtime's image in runtime.elf. Each bound library's archive
 * has a copy of this object, so its symbols are weak, and a program gets one. */
#define PNACL_PUBLIC __attribute__((weak, visibility("default")))
#include "libc.h"

#include "../runtime/embed/embed.h"
#include "pnacl_host.h"

/* Each part uses only those above it. */
#include "system.c"
#include "state.c"
#include "errors.c"
#include "callers.c"
#include "debugger.c"
#include "inprocess.c"
#include "server.c"
#include "keeping.c"
#include "failure.c"
#include "memory.c"
#include "streams.c"
#include "callbacks.c"
#include "threads.c"
#include "events.c"
#include "calls.c"
#include "settings.c"
#include "lifetime.c"
