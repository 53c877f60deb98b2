/* memcpy, memmove, memset and memcmp. Short runs are done as two overlapping pieces, with no loop.
   The vectors have 64-bit lanes, which every ISA moves well; byte lanes it may split.
   Where misaligned accesses are slow, those pieces become single bytes, so long runs go by aligned words. */
#include "port.h"

#include <pnacl.h>

typedef uint64_t vector __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t u64 __attribute__((aligned(1), may_alias));
typedef uint32_t u32 __attribute__((aligned(1), may_alias));
typedef uint32_t four_words __attribute__((vector_size(16), aligned(4), may_alias));
typedef uint32_t two_words __attribute__((vector_size(8), aligned(4), may_alias));
typedef char sixteen_bytes __attribute__((vector_size(16), aligned(1), may_alias));
typedef char eight_bytes __attribute__((vector_size(8), aligned(1), may_alias));
typedef uint64_t aligned_vector __attribute__((vector_size(16), may_alias));
typedef uint64_t aligned __attribute__((may_alias));

#define AT(T, pointer, offset) (*(T *)((char *)(pointer) + (offset)))

#define MOVE_ENDS(T)                                                          \
	do {                                                                  \
		T head = AT(T, from, 0), tail = AT(T, from, size - sizeof(T)); \
		AT(T, to, 0) = head;                                          \
		AT(T, to, size - sizeof(T)) = tail;                           \
	} while (0)

/* Moves up to 32 bytes. All is read before anything is written, so the runs may overlap. */
static always_inline void move_short(void *to, const void *from, size_t size)
{
	if (size >= 16) {
		MOVE_ENDS(vector);
	} else if (size >= 8) {
		MOVE_ENDS(u64);
	} else if (size >= 4) {
		MOVE_ENDS(u32);
	} else if (size) {
		char middle = AT(char, from, size / 2);
		MOVE_ENDS(char);
		AT(char, to, size / 2) = middle;
	}
}

struct line {
	vector a, b, c, d;
};

static always_inline struct line load_line(const char *from)
{
	return (struct line){AT(vector, from, 0), AT(vector, from, 16), AT(vector, from, 32), AT(vector, from, 48)};
}

static always_inline void store_line(char *to, struct line line)
{
	AT(vector, to, 0) = line.a;
	AT(vector, to, 16) = line.b;
	AT(vector, to, 32) = line.c;
	AT(vector, to, 48) = line.d;
}

/* The word that starts `skew` bits into `low`. */
static always_inline uint64_t straddling(uint64_t low, uint64_t high, unsigned skew)
{
	return low >> skew | high << (64 - skew);
}

/* Both movers take more than 32 bytes, and read none outside them. */
static noinline void move_words_up(char *to, const char *from, size_t size)
{
	char *end = to + size;
#pragma nounroll
	for (char *start = (char *)round_up((uintptr_t)to, 8); to < start;)
		*(volatile char *)to++ = *from++;
	size_t skew = (uintptr_t)from % 8;
	if (!skew) {
#pragma clang loop vectorize(disable) unroll_count(4)
		for (; end - to >= 8; to += 8, from += 8)
			AT(aligned, to, 0) = AT(aligned, from, 0);
	} else {
		uint64_t low = AT(u64, from, 0) << 8 * skew;
#pragma clang loop vectorize(disable) unroll(disable)
		for (; end - to >= 16; to += 8, from += 8) {
			uint64_t high = AT(aligned, from, 8 - skew);
			AT(aligned, to, 0) = straddling(low, high, 8 * skew);
			low = high;
		}
	}
#pragma nounroll
	while (to < end)
		*(volatile char *)to++ = *from++;
}

static noinline void move_words_down(char *to, const char *from, size_t size)
{
#pragma nounroll
	for (; (uintptr_t)(to + size) % 8; size--)
		AT(volatile char, to, size - 1) = from[size - 1];
	size_t skew = (uintptr_t)(from + size) % 8;
	if (!skew) {
#pragma clang loop vectorize(disable) unroll(disable)
		for (; size >= 8; size -= 8)
			AT(aligned, to, size - 8) = AT(aligned, from, size - 8);
	} else {
		uint64_t high = AT(u64, from, size - 8) >> (64 - 8 * skew);
#pragma clang loop vectorize(disable) unroll(disable)
		for (; size >= 16; size -= 8) {
			uint64_t low = AT(aligned, from, size - 8 - skew);
			AT(aligned, to, size - 8) = straddling(low, high, 8 * skew);
			high = low;
		}
	}
#pragma nounroll
	for (; size; size--)
		AT(volatile char, to, size - 1) = from[size - 1];
}

/* Where misaligned accesses are slow. */
static noinline void *move_aligned(char *to, const char *from, size_t size)
{
	if (size > 32 && (uintptr_t)to - (uintptr_t)from >= size) {
		move_words_up(to, from, size);
	} else if (size > 32) {
		move_words_down(to, from, size);
	} else if (size >= 8 && ((uintptr_t)to | (uintptr_t)from | size) % 4 == 0) {
		if (size >= 16)
			MOVE_ENDS(four_words);
		else
			MOVE_ENDS(two_words);
	} else if (size >= 16) { /* lanes of bytes, so that no word is put together only to be taken apart */
		MOVE_ENDS(sixteen_bytes);
	} else if (size >= 8) {
		MOVE_ENDS(eight_bytes);
	} else {
		move_short(to, from, size);
	}
	return to;
}

/* The loops store to aligned addresses; the ragged ends are read first and written last. */
static noinline void *move_long(char *to, const char *from, size_t size)
{
	if (size <= 64) {
		vector a = AT(vector, from, 0), b = AT(vector, from, 16);
		vector c = AT(vector, from, size - 32), d = AT(vector, from, size - 16);
		AT(vector, to, 0) = a;
		AT(vector, to, 16) = b;
		AT(vector, to, size - 32) = c;
		AT(vector, to, size - 16) = d;
	} else if (likely((uintptr_t)to - (uintptr_t)from >= size)) {
		vector head = AT(vector, from, 0);
		struct line tail = load_line(from + size - 64);
#pragma nounroll
		for (size_t done = 16 - (uintptr_t)to % 16; done < size - 64; done += 64)
			store_line(to + done, load_line(from + done));
		store_line(to + size - 64, tail);
		AT(vector, to, 0) = head;
	} else {
		struct line head = load_line(from);
		vector tail = AT(vector, from, size - 16);
#pragma nounroll
		for (size_t left = size - (uintptr_t)(to + size) % 16; left > 64; left -= 64)
			store_line(to + left - 64, load_line(from + left - 64));
		store_line(to, head);
		AT(vector, to, size - 16) = tail;
	}
	return to;
}

/* Weak, so that a program may define one of these and still use the others. */
weak void *memmove(void *to, const void *from, size_t size)
{
	if (!pnacl_has_feature("unaligned"))
		return move_aligned(to, from, size);
	if (size > 32)
		return move_long(to, from, size);
	move_short(to, from, size);
	return to;
}

weak void *memcpy(void *to, const void *from, size_t size)
{
	if (!pnacl_has_feature("unaligned"))
		return move_aligned(to, from, size);
	if (size > 32)
		return move_long(to, from, size);
	move_short(to, from, size);
	return to;
}

weak void *memset(void *to, int byte, size_t size)
{
	uint64_t word = (unsigned char)byte * 0x0101010101010101u;
	vector fill = {word, word};
	if (size > 64) {
		char *end = (char *)to + size - 64;
		struct line line = {fill, fill, fill, fill};
		AT(vector, to, 0) = fill;
#pragma nounroll
		for (char *next = (char *)to + 16 - (uintptr_t)to % 16; next < end; next += 64)
			for (int offset = 0; offset < 64; offset += sizeof fill)
				AT(aligned_vector, next, offset) = fill;
		store_line(end, line);
	} else if (!pnacl_has_feature("unaligned") && size >= 8 && ((uintptr_t)to | size) % 4 == 0) {
#pragma clang loop vectorize(disable) unroll(disable)
		for (size_t done = 0; done < size - 8; done += 8)
			AT(two_words, to, done) = (two_words)word;
		AT(two_words, to, size - 8) = (two_words)word;
	} else if (size >= 16) {
		size_t inner = size > 32 ? 16 : 0;
		AT(vector, to, 0) = AT(vector, to, inner) = fill;
		AT(vector, to, size - 16 - inner) = AT(vector, to, size - 16) = fill;
	} else if (size >= 8) {
		AT(u64, to, 0) = AT(u64, to, size - 8) = word;
	} else if (size >= 4) {
		AT(u32, to, 0) = AT(u32, to, size - 4) = word;
	} else if (size) {
		AT(char, to, 0) = AT(char, to, size / 2) = AT(char, to, size - 1) = byte;
	}
	return to;
}

static int first_difference(uint64_t a, uint64_t b)
{
	if (a == b)
		return 0;
	int shift = __builtin_ctzll(a ^ b) & 56;
	return (uint8_t)(a >> shift) - (uint8_t)(b >> shift);
}

/* Up to 8 bytes, in order, though some perhaps twice. */
static always_inline uint64_t gather(const unsigned char *bytes, size_t size)
{
	if (size >= 4)
		return (uint64_t)AT(u32, bytes, size - 4) << 32 | AT(u32, bytes, 0);
	return bytes[0] | bytes[size / 2] << 8 | bytes[size - 1] << 16;
}

weak int memcmp(const void *left, const void *right, size_t size)
{
	if (size <= 8)
		return size ? first_difference(gather(left, size), gather(right, size)) : 0;
	size_t done = 0;
	if (!pnacl_has_feature("unaligned") && ((uintptr_t)left | (uintptr_t)right) % 8 == 0) {
#pragma nounroll
		for (; size - done >= 8; done += 8)
			if (AT(aligned, left, done) != AT(aligned, right, done))
				return first_difference(AT(aligned, left, done), AT(aligned, right, done));
		if (done == size)
			return 0;
	}
#pragma nounroll
	for (; size - done > 32; done += 32) {
		const char *l = (const char *)left + done, *r = (const char *)right + done;
		vector differences = (AT(vector, l, 0) ^ AT(vector, r, 0)) | (AT(vector, l, 16) ^ AT(vector, r, 16));
		if (differences[0] | differences[1])
			break;
	}
#pragma nounroll
	for (; size - done > 8; done += 8)
		if (AT(u64, left, done) != AT(u64, right, done))
			return first_difference(AT(u64, left, done), AT(u64, right, done));
	return first_difference(AT(u64, left, size - 8), AT(u64, right, size - 8));
}

weak int bcmp(const void *left, const void *right, size_t size)
{
	return memcmp(left, right, size);
}

weak void explicit_bzero(void *to, size_t size)
{
	volatile char *bytes = to;
	for (; size >= sizeof(u64); size -= sizeof(u64), bytes += sizeof(u64))
		*(volatile u64 *)bytes = 0;
	while (size--)
		*bytes++ = 0;
}
