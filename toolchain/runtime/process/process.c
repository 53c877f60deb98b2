/* The runtime of a nexe, which is its trusted part. It reserves the sandbox, starts the
 * translated program and serves its requests. It is freestanding C on Linux's system calls.
 *
 * It finds the program at the symbol pnacl_image, and the program finds it through the thread block.
 * The build defines PNACL_ARCH_HEADER and PNACL_RESERVE. */
#define PNACL_RUNTIME
#include "../services.h"

#include "../core/linux.h"
#include "../core/runtime.h"
#include "../core/instance.h"

/* Each part uses only those above it. */
#include "state.c"
#include "../core/core.c"
#include "exit.c"
#include "files.c"
#include "threads.c"
#include "backtrace.c"
#include "signals.c"
#include "traps.c"
#include "sampling.c"
#include "sanitizers.c"
#include "cpu.c"
#include "confine.c"
#include "start.c"

#include "../core/slots.h"

static void *const services[SERVICE_SLOTS] = {PNACL_SERVICES(SLOT) UNUSED_SLOTS(service_unknown)};
