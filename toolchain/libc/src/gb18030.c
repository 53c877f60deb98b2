/* The four-byte sequences of GB18030, for iconv. In order, they stand for the characters from
   U+0080 to U+FFFF that have no two-byte sequence, and after a gap for those from U+10000. */
#include "port.h"

enum {
	BASIC_SEQUENCES = 39420,
	FIRST_SUPPLEMENTARY = 189000, /* 90 30 81 30 */
	WORDS = 0x10000 / 32,
};

/* A bit for each character that has no four-byte sequence, and how many have one before each word. */
static uint32_t skipped[WORDS];
static uint16_t before[WORDS];

static void index_characters(const unsigned short *two_byte, size_t count)
{
	memset(skipped, 0xff, 0x80 / 8);
	memset(skipped + 0xd800 / 32, 0xff, 0x800 / 8); /* the surrogates */
	for (size_t i = 0; i < count; i++)
		skipped[two_byte[i] / 32] |= 1u << two_byte[i] % 32;
	for (size_t i = 1; i < WORDS; i++)
		before[i] = before[i - 1] + __builtin_popcount(~skipped[i - 1]);
}

/* Returns the character of the sequence with this number, or 0 if there is none. */
hidden unsigned __gb18030_character(unsigned number, const unsigned short *two_byte, size_t count)
{
	if (number >= BASIC_SEQUENCES)
		return number - FIRST_SUPPLEMENTARY < 0x100000 ? number - FIRST_SUPPLEMENTARY + 0x10000 : 0;

	static volatile int lock[1];
	LOCK(lock);
	if (!skipped[0])
		index_characters(two_byte, count);
	UNLOCK(lock);

	size_t word = 0;
	for (size_t step = WORDS / 2; step; step /= 2)
		if (before[word + step] <= number)
			word += step;
	uint32_t candidates = ~skipped[word];
	for (unsigned n = before[word]; n < number; n++)
		candidates &= candidates - 1;
	return word * 32 + __builtin_ctz(candidates);
}
