/* Questions about the whole program, which let libc leave out what cannot run. The link puts the answer
   in place of each call, and at -O0 that is always yes; see linker/internal/optimize/questions.go. */
#ifndef PNACL_WHOLE_PROGRAM_H
#define PNACL_WHOLE_PROGRAM_H

#include <features.h>

#define question hidden __attribute__((__const__))

question int __may_have_threads(void);
question int __may_have_constructors(void);
question int __may_have_destructors(void);

/* Whether a function uses a parameter. */
question int __may_use_parameters(int (*)(int, char **, char **));
/* Whether a function that does not ask this uses a variable, other than to store to it. */
question int __may_read_elsewhere(const void *);

/* The parts of printf and scanf that a format may need. The link lists them in this order. */
enum {
	FORMAT_FLOATS = 1 << 0,
	FORMAT_STRINGS = 1 << 1,
	FORMAT_WIDE = 1 << 2,
	FORMAT_M = 1 << 3, /* the text of errno, or in scanf a call of malloc */
	FORMAT_COUNTS = 1 << 4,
	FORMAT_POSITIONS = 1 << 5,
	FORMAT_OCTAL = 1 << 6,
	FORMAT_HEX = 1 << 7,
};

question int __format_parts(const char *);

#undef question

#endif
