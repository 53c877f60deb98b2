/* The run-time half of setjmp and longjmp. linker/internal/legalize writes the other
   half into each function that a jump may pass; docs/unwinding.md has the whole.

   A jmp_buf holds no address. It names one activation of a function, by a number
   that is never used again, and one setjmp in that function. longjmp makes every
   function return until that activation is found, so the worst that a stale or
   forged buffer can do is to run out of functions, which traps. */
#include "jump.h"

#include <setjmp.h>
#include <signal.h>

/* Lowered by linker/internal/legalize. */
_Noreturn void __pnacl_jump(void);
_Noreturn void __pnacl_bad_jump(void);

#define MASK_SAVED 0x80000000u /* in site */

static uint32_t epochs;
_Thread_local struct activations __activations;
static _Thread_local struct {
	uint64_t activation;
	uint32_t site;
	int value;
} pending;

static uint32_t checksum(const struct target *t)
{
	return ((t->epoch * 0x9e3779b1u + t->count) * 0x85ebca6bu + t->site) ^ 0x4a4d5042u;
}

/* Threads take numbers in blocks, to keep the atomic operation off the usual path. */
uint64_t __pnacl_new_activation(void)
{
	if (__activations.count == 0)
		__activations.epoch = __atomic_add_fetch(&epochs, 1, __ATOMIC_SEQ_CST);
	return (uint64_t)__activations.epoch << 32 | __activations.count++;
}

void __pnacl_mark_jump(struct target *t, uint64_t activation, uint32_t site)
{
	t->epoch = activation >> 32;
	t->count = activation;
	t->site = site;
	t->check = checksum(t);
}

void __pnacl_mark_sigjump(sigjmp_buf env, uint64_t activation, uint32_t site, int save_mask)
{
	if (save_mask) {
		pthread_sigmask(SIG_SETMASK, 0, (sigset_t *)env->__ss);
		site |= MASK_SAVED;
	}
	__pnacl_mark_jump((struct target *)env, activation, site);
}

void __pnacl_mark_context(ucontext_t *u, uint64_t activation, uint32_t site)
{
	struct context *context = (struct context *)&u->uc_mcontext;
	pthread_sigmask(SIG_SETMASK, 0, &u->uc_sigmask);
	context->kind = GOT;
	__pnacl_mark_jump(&context->target, activation, site);
}

/* Which setjmp of this activation the jump is for, from 1; or 0 to pass it on. */
uint32_t __pnacl_jump_site(uint64_t activation)
{
	return pending.activation == activation ? pending.site : 0;
}

int __pnacl_jump_value(void)
{
	return pending.value;
}

static const struct target *checked(const void *env)
{
	const struct target *t = env;
	if (t->check != checksum(t))
		__pnacl_bad_jump();
	return t;
}

_Noreturn void __jump_to(const struct target *t, int value)
{
	checked(t);
	pending.activation = (uint64_t)t->epoch << 32 | t->count;
	pending.site = t->site & ~MASK_SAVED;
	pending.value = value;
	__pnacl_jump();
}

_Noreturn void _longjmp(jmp_buf env, int value)
{
	const struct target *t = (const struct target *)env;
	if (__jump_between_contexts && checked(t)->epoch != __activations.epoch) {
		const struct jump *jump = __jump_between_contexts(t, value ?: 1);
		__jump_to(&jump->target, jump->value);
	}
	__jump_to(t, value ?: 1);
}

_Noreturn void siglongjmp(sigjmp_buf env, int value)
{
	if (checked(env)->site & MASK_SAVED)
		pthread_sigmask(SIG_SETMASK, (const sigset_t *)env->__ss, 0);
	_longjmp(env, value);
}

/* POSIX pairs sigsetjmp with siglongjmp alone, but on Linux longjmp serves too. */
_Noreturn void longjmp(jmp_buf env, int value)
{
	siglongjmp(env, value);
}
