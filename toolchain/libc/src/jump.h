/* What longjmp and contexts share. See unwind.c and ucontext.c. */
#ifndef PNACL_JUMP_H
#define PNACL_JUMP_H

#include "port.h"

/* The start of a jmp_buf. It also fits the five words of __builtin_setjmp. */
struct __attribute__((may_alias)) target {
	uint32_t epoch, count; /* the activation */
	uint32_t site;
	uint32_t check;
};

struct jump {
	struct target target;
	int value;
};

/* The next activation. No two stacks have the same epoch. */
struct activations {
	uint32_t epoch, count;
};

hidden extern _Thread_local struct activations __activations;

hidden _Noreturn void __jump_to(const struct target *, int value);

/* Hands a jump to the suspended context that it is for, if any, and waits for one that is for the caller's.
   Returns the jump to make. Null in a program without contexts. */
hidden weak const struct jump *__jump_between_contexts(const struct target *, int value);

/* An mcontext_t. */
struct __attribute__((may_alias)) context {
	enum { GOT = 0x67657421, MADE, SWAPPED } kind; /* by getcontext, makecontext or swapcontext */
	union {
		struct target target;
		struct launch *launch;
		struct {
			unsigned index, serial;
		} suspended;
	};
};

#endif
