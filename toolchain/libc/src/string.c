/* Searching and comparing strings, a word at a time, or a vector where the ISA has them.

   A read may reach past the string, but never into another page of the host. Such reads are
   outside C, so no function here is inlined into a caller that knows the string's size. */
#include "port.h"

#include <pnacl.h>

typedef unsigned char bytes __attribute__((vector_size(32), aligned(1), may_alias));
typedef uint64_t word __attribute__((aligned(1), may_alias));
typedef uint64_t aligned_word __attribute__((may_alias));

#define ONES 0x0101010101010101u
#define HOST_PAGE 4096 /* a mapped file may end at any multiple of this */

/* Has the high bit of the first zero byte set, and none before it. */
static uint64_t zeros(uint64_t w) { return (w - ONES) & ~w & ONES * 0x80; }
static size_t first_marked(uint64_t marks) { return __builtin_ctzll(marks) / 8; }
static uint64_t load(const char *at) { return *(const word *)at; }
static uint64_t load_aligned(const char *at) { return *(const aligned_word *)at; }
static int is_readable(const char *at, size_t size) { return (uintptr_t)at % HOST_PAGE <= HOST_PAGE - size; }

/* What a search looks for. `end` is null if only a match ends it. */
struct search {
	unsigned char wanted;
	int or_zero;
	const char *end;
};

static always_inline uint64_t word_matches(struct search s, const char *at, uint64_t ignored)
{
	return zeros((load_aligned(at) ^ s.wanted * ONES) | ignored) | (s.or_zero ? zeros(load_aligned(at) | ignored) : 0);
}

static always_inline const char *find_by_words(struct search s, const char *start)
{
	const char *at = start - (uintptr_t)start % sizeof(word);
	uint64_t found = word_matches(s, at, ((uint64_t)1 << (start - at) * 8) - 1);
	while (!found) {
		at += sizeof(word);
		if (s.end && at >= s.end)
			return at;
		found = word_matches(s, at, 0);
	}
	return at + first_marked(found);
}

/* Turns the result of comparing vectors into one bit for each byte. */
typedef _Bool bits __attribute__((ext_vector_type(sizeof(bytes))));
#define BITS(comparison) __builtin_bit_cast(uint32_t, __builtin_convertvector(comparison, bits))

static always_inline uint32_t vector_matches(struct search s, const char *at)
{
	bytes v = *(const bytes *)at;
	return s.or_zero ? BITS((v == s.wanted) | (v == 0)) : BITS(v == s.wanted);
}

/* The first read is unaligned if it can be, so that a short string takes one step wherever it lies. */
static always_inline const char *find_by_vectors(struct search s, const char *start)
{
	const char *at = start - (uintptr_t)start % sizeof(bytes);
	uint32_t found = likely(is_readable(start, sizeof(bytes))) ? vector_matches(s, start) : vector_matches(s, at) >> (start - at);
	if (found)
		return start + __builtin_ctz(found);
	do {
		at += sizeof(bytes);
		if (s.end && at >= s.end)
			return at;
	} while (!(found = vector_matches(s, at)));
	return at + __builtin_ctz(found);
}

/* Returns the first match, which may lie past the end; or some other place past the end. */
static always_inline char *find(struct search s, const char *start)
{
	return (char *)(pnacl_has_feature("simd128") ? find_by_vectors(s, start) : find_by_words(s, start));
}

weak noinline size_t strlen(const char *string)
{
	return find((struct search){0}, string) - string;
}

noinline char *__strchrnul(const char *string, int wanted)
{
	return find((struct search){.wanted = wanted, .or_zero = 1}, string);
}

weak_alias(__strchrnul, strchrnul);

weak noinline void *memchr(const void *start, int wanted, size_t size)
{
	if (!size)
		return 0;
	const char *end = (const char *)start + (size < MEMORY_END ? size : MEMORY_END);
	char *found = find((struct search){.wanted = wanted, .end = end}, start);
	return found < end ? found : 0;
}

/* How many bytes of the next word or vector are equal and not zero. */
static always_inline size_t common_length(const char *left, const char *right, int by_vectors)
{
	if (by_vectors) {
		bytes v = *(const bytes *)left;
		uint32_t stop = BITS((v != *(const bytes *)right) | (v == 0));
		return stop ? (size_t)__builtin_ctz(stop) : sizeof(bytes);
	}
	int anywhere = pnacl_has_feature("unaligned");
	uint64_t l = anywhere ? load(left) : load_aligned(left), r = anywhere ? load(right) : load_aligned(right);
	uint64_t stop = (l ^ r) | zeros(l);
	return stop ? first_marked(stop) : sizeof(word);
}

/* Whether the next word or vector of both strings may be read, and cheaply. */
static always_inline int can_step(const char *left, const char *right, size_t step)
{
	if (!pnacl_has_feature("unaligned"))
		return ((uintptr_t)left | (uintptr_t)right) % step == 0;
	return is_readable(left, step) && is_readable(right, step);
}

static always_inline int compare(const char *left, const char *right, int bounded, size_t limit)
{
	int by_vectors = pnacl_has_feature("simd128");
	size_t step = by_vectors ? sizeof(bytes) : sizeof(word);
	for (size_t done = 0; !bounded || done < limit;) {
		if (likely(can_step(left + done, right + done, step))) {
			size_t common = common_length(left + done, right + done, by_vectors);
			done += common;
			if (common == step || (bounded && done >= limit))
				continue;
		} else if (left[done] && left[done] == right[done]) {
			done++;
			continue;
		}
		return (unsigned char)left[done] - (unsigned char)right[done];
	}
	return 0;
}

weak noinline int strcmp(const char *left, const char *right)
{
	return compare(left, right, 0, 0);
}

weak noinline int strncmp(const char *left, const char *right, size_t limit)
{
	return compare(left, right, 1, limit);
}

char *__stpcpy(char *to, const char *from)
{
	size_t length = strlen(from);
	return (char *)memcpy(to, from, length + 1) + length;
}

weak_alias(__stpcpy, stpcpy);
