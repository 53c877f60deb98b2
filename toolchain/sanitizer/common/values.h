/* The types and values that clang passes to the handlers of -fsanitize=undefined. */
#ifndef SANITIZER_VALUES_H
#define SANITIZER_VALUES_H

#include "common.h"

struct type {
	enum : uint16_t { INTEGER, FLOATING, BIT_INT } kind;
	uint16_t info; /* an integer's log2 of its width, and a bit for a sign; or a float's width */
	char name[];   /* in quotes. A _BitInt's true width follows. */
};

/* The value itself if it fits, or else its address. */
typedef uintptr_t value;

static inline bool is_signed(const struct type *type)
{
	return type->kind != FLOATING && type->info & 1;
}

static inline unsigned width_of(const struct type *type)
{
	uint32_t width = type->kind == FLOATING ? type->info : 1u << (type->info >> 1);
	if (type->kind == BIT_INT && is_signed(type))
		memcpy(&width, type->name + strlen(type->name) + 1, sizeof width);
	return width;
}

/* It is extended as its type says. Of a wider one, only 128 bits are read. */
static inline __int128 integer_of(const struct type *type, value v)
{
	unsigned stored = MIN(1u << (type->info >> 1), 128), spare = 128 - MIN(width_of(type), 128);
	unsigned __int128 bits = 0;
	if (stored <= 8 * sizeof v)
		bits = v;
	else
		memcpy(&bits, (const void *)v, stored / 8);
	return is_signed(type) ? (__int128)(bits << spare) >> spare : (__int128)(bits << spare >> spare);
}

static inline bool is_negative(const struct type *type, value v)
{
	return is_signed(type) && integer_of(type, v) < 0;
}

static inline double floating_of(const struct type *type, value v)
{
	return type->info == 32 ? (union { value bits; float number; }){v}.number : *(const double *)v;
}

struct text {
	char text[40];
};

static inline struct text text_of(const struct type *type, value v)
{
	struct text t = {"<unknown>"};
	if (type->kind == FLOATING && type->info >= 32) {
		snprintf(t.text, sizeof t.text, "%g", floating_of(type, v));
	} else if (type->kind == INTEGER || type->kind == BIT_INT) {
		__int128 n = integer_of(type, v);
		if (is_signed(type) && n == (long long)n)
			snprintf(t.text, sizeof t.text, "%lld", (long long)n);
		else if (!(n >> 64))
			snprintf(t.text, sizeof t.text, "%llu", (unsigned long long)n);
		else
			snprintf(t.text, sizeof t.text, "0x%016llx%016llx", (unsigned long long)(n >> 64), (unsigned long long)n);
	}
	return t;
}

#define SHOW(type, v) text_of(type, v).text

#endif
