/* The canary of -fstack-protector. The link puts it in frames, and takes this file only then. */
#include "port.h"

#include <stdlib.h>

/* Its second byte is zero, which stops a string from reading or restoring it. The first never is,
   so that a terminator one place too far shows. A program may define its own. */
static uintptr_t canary = 0xff0a000d;
weak_alias(canary, __stack_chk_guard);

/* No protected frame is live while a constructor is called. */
__attribute__((constructor(0))) static void choose_canary(void)
{
	uintptr_t random;
	if (__pnacl_random(&random, sizeof random) >= 0)
		canary = (random & ~0xff00u) | 0x80;
}

/* Not through stdio, whose state the overflow may have reached. */
weak _Noreturn void __stack_chk_fail(void)
{
	static const char message[] = "*** stack smashing detected ***: terminated\n";
	__pnacl_write(2, message, sizeof message - 1);
	abort();
}
