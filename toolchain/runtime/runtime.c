/* The service runtime: the trusted part of every nexe. It reserves the sandbox, starts the
 * translated program and serves its requests. It is freestanding C on Linux's system calls.
 *
 * It is one translation unit, so that nothing but its interface to translated code has a symbol.
 * The build defines PNACL_ARCH_HEADER and PNACL_RESERVE. */
#define PNACL_RUNTIME
#include "services.h"

#include "linux.h"
#include "runtime.h"

/* Each part uses only those above it. */
#include "builtins.c"
#include "support.c"
#include "settings.c"
#include "descriptors.c"
#include "memory.c"
#include "threads.c"
#include "futexes.c"
#include "signals.c"
#include "traps.c"
#include "cpu.c"
#include "vdso.c"
#include "process.c"
#include "io.c"
#include "grants.c"
#include "resolve.c"
#include "paths.c"
#include "confine.c"
#include "start.c"

#define SLOT(name, parameters) (void *)service_##name,
void *const pnacl_services[] = {PNACL_SERVICES(SLOT)};
