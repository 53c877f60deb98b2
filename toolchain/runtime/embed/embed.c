/* The embedded runtime: the services of core/, for any number of libraries inside another program.
 * docs/modules.md describes it, and embed.h is its interface. It has no libc and no thread-locals,
 * since its host may have neither.
 *
 * The build defines PNACL_ISA, PNACL_ARCH_HEADER, PNACL_EMBED_ARCH_HEADER, and as PNACL_RESERVE_BELOW and
 * PNACL_RESERVE how far a module may reach from its base. The second file adds:
 *
 *   SWITCH(from, to, more)  saves a struct place, runs more assembly, and goes on at another place
 *   SERVER_CALLS            the system calls that a server needs besides a nexe's
 *
 * and on a 64-bit ISA, where the host's own code runs on the same threads:
 *
 *   CLEAR_REGISTERS         assembly for SWITCH, which zeroes the other registers that a library may read
 *   swap_base, restore_base set the register that holds the sandbox's base
 *   float_mode              with set_float_mode: rounding, and the flushing of denormals */
#define PNACL_RUNTIME
#include "../services.h"

#include "../core/linux.h"
#include "../core/runtime.h"
#include "../core/instance.h"
#include "embed.h"
#include PNACL_EMBED_ARCH_HEADER

/* Each part uses only those above it. */
#include "state.c"
#include "../core/core.c"
#include "image.c"
#include "backtrace.c"
#include "failure.c"
#include "threads.c"
#include "enter.c"
#include "files.c"
#include "signals.c"
#include "faults.c"
#include "../process/confine.c"
#include "lifetime.c"
#include "server.c"
#include "../core/slots.h"

#define TENTATIVE_SERVICE(name, parameters)                                                        \
  static int tentative_##name(word a, word b, word c, word d, word e, word f) {                    \
    return serve_after_pause(a, b, c, d, e, f, SERVICE(name));                                     \
  }
PNACL_SERVICES(TENTATIVE_SERVICE)
TENTATIVE_SERVICE(unknown, (void))

/* A call of the host goes straight back there. */
#define TENTATIVE_SLOT(name, parameters) __builtin_strcmp(#name, "call_host") ? (void *)tentative_##name : SERVICE(call_host),

static void *const *service_table(enum services kind) {
  static void *const ordinary[] = {PNACL_SERVICES(SLOT) UNUSED_SLOTS(service_unknown)};
  static void *const tentative[] = {PNACL_SERVICES(TENTATIVE_SLOT) UNUSED_SLOTS(tentative_unknown)};
  static void *const stopped[] = {[0 ... SERVICE_SLOTS - 1] = (void *)leave_failed};
  return kind == ORDINARY ? ordinary : kind == TENTATIVE ? tentative : stopped;
}
