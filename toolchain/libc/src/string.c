/* Searching and comparing strings, eight bytes at a time.

   A word may reach past the string, but never into another page of the host. Such reads are
   outside C, so no function here is inlined into a caller that knows the string's size. */
#include "port.h"

typedef uint64_t word __attribute__((aligned(1), may_alias));

#define ONES 0x0101010101010101u
#define HOST_PAGE 4096 /* a mapped file may end at any multiple of this */

/* Has the high bit of the first zero byte set, and none before it. */
static uint64_t zeros(uint64_t w) { return (w - ONES) & ~w & ONES * 0x80; }
static size_t first_marked(uint64_t marks) { return __builtin_ctzll(marks) / 8; }
static uint64_t load(const char *at) { return *(const word *)at; }
static int word_is_readable(const char *at) { return (uintptr_t)at % HOST_PAGE <= HOST_PAGE - sizeof(word); }
static const char *word_start(const char *at) { return (const char *)((uintptr_t)at & -sizeof(word)); }

/* Ones in the bytes of the aligned word that come before `at`. */
static uint64_t before(const char *at) { return ((uint64_t)1 << (uintptr_t)at % sizeof(word) * 8) - 1; }

weak noinline size_t strlen(const char *string)
{
	const char *at = word_start(string);
	uint64_t found = zeros(load(at) | before(string));
	while (!found)
		found = zeros(load(at += sizeof(word)));
	return at + first_marked(found) - string;
}

noinline char *__strchrnul(const char *string, int wanted)
{
	const char *at = word_start(string);
	uint64_t pattern = (unsigned char)wanted * ONES;
	uint64_t found = zeros(load(at) | before(string)) | zeros((load(at) ^ pattern) | before(string));
	while (!found) {
		at += sizeof(word);
		found = zeros(load(at)) | zeros(load(at) ^ pattern);
	}
	return (char *)at + first_marked(found);
}

weak_alias(__strchrnul, strchrnul);

weak noinline void *memchr(const void *start, int wanted, size_t size)
{
	if (!size)
		return 0;
	const char *at = word_start(start);
	const char *end = (const char *)start + (size < MEMORY_END ? size : MEMORY_END);
	uint64_t pattern = (unsigned char)wanted * ONES;
	uint64_t found = zeros((load(at) ^ pattern) | before(start));
	while (!found) {
		if ((at += sizeof(word)) >= end)
			return 0;
		found = zeros(load(at) ^ pattern);
	}
	at += first_marked(found);
	return at < end ? (void *)at : 0;
}

static inline __attribute__((always_inline)) int compare(const char *left, const char *right, int bounded, size_t limit)
{
	for (size_t done = 0; !bounded || done < limit;) {
		if (likely(word_is_readable(left + done) && word_is_readable(right + done))) {
			uint64_t w = load(left + done), stop = (w ^ load(right + done)) | zeros(w);
			done += stop ? first_marked(stop) : sizeof(word);
			if (!stop || (bounded && done >= limit))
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
