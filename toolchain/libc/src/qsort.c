/* qsort. musl's smoothsort is several times slower than this merge sort, which is also stable,
   as glibc's long was: programs have come to rely on that. */
#include "port.h"

typedef uint32_t u32 __attribute__((aligned(1), may_alias));
typedef uint64_t u64 __attribute__((aligned(1), may_alias));

struct sort {
	size_t size;
	int (*plain)(const void *, const void *);
	int (*with_context)(const void *, const void *, void *);
	void *context;
	char *spare; /* room for all the elements, or null */
};

static int in_order(const struct sort *s, const char *a, const char *b)
{
	return (s->plain ? s->plain(a, b) : s->with_context(a, b, s->context)) <= 0;
}

static void copy(char *to, const char *from, size_t size)
{
	if (size == sizeof(u32))
		*(u32 *)to = *(const u32 *)from;
	else if (size == sizeof(u64))
		*(u64 *)to = *(const u64 *)from;
	else
		memcpy(to, from, size);
}

/* C wants both arguments of a comparison to be in the array, so the merge goes out to the spare room. */
static void merge(const struct sort *s, char *start, char *middle, char *end)
{
	size_t size = s->size;
	char *left = start, *right = middle, *out = s->spare;
	for (; left < middle && right < end; out += size) {
		int from_left = in_order(s, left, right);
		copy(out, from_left ? left : right, size);
		left += from_left ? size : 0;
		right += from_left ? 0 : size;
	}
	size_t merged = out - s->spare;
	memmove(start + merged, left, middle - left);
	memcpy(start, s->spare, merged);
}

static void reverse(char *start, char *end)
{
	while (start < --end) {
		char byte = *start;
		*start++ = *end;
		*end = byte;
	}
}

/* Without spare room: split both runs around one element, and swap the two inner parts. */
static void merge_in_place(const struct sort *s, char *start, char *middle, char *end)
{
	size_t size = s->size;
	if (start == middle || middle == end || in_order(s, middle - size, middle))
		return;
	int left_is_longer = middle - start > end - middle;
	char *pivot = left_is_longer ? start + (middle - start) / size / 2 * size : middle + (end - middle) / size / 2 * size;
	char *cut = left_is_longer ? middle : start;
	for (size_t count = (left_is_longer ? end - middle : middle - start) / size; count;) {
		char *probe = cut + count / 2 * size;
		int beyond = left_is_longer ? !in_order(s, pivot, probe) : in_order(s, probe, pivot);
		cut = beyond ? probe + size : cut;
		count = beyond ? (count - 1) / 2 : count / 2;
	}
	char *from = left_is_longer ? pivot : cut, *to = left_is_longer ? cut : pivot + size;
	reverse(from, middle);
	reverse(middle, to);
	reverse(from, to);
	/* The pivot is now in its final place, just after or before the seam. */
	char *seam = from + (to - middle);
	merge_in_place(s, start, from, left_is_longer ? seam : seam - size);
	merge_in_place(s, left_is_longer ? seam + size : seam, to, end);
}

static void sort(const struct sort *s, char *start, size_t count)
{
	char *middle = start + count / 2 * s->size, *end = start + count * s->size;
	if (count > 3)
		sort(s, start, count / 2);
	if (count > 2)
		sort(s, middle, count - count / 2);
	(s->spare ? merge : merge_in_place)(s, start, middle, end);
}

static void sort_with_room(struct sort s, void *start, size_t count)
{
	char small[1024];
	if (count < 2 || !s.size)
		return;
	int saved = errno;
	char *large = count * s.size > sizeof small ? __libc_malloc(count * s.size) : 0;
	errno = saved;
	s.spare = count * s.size > sizeof small ? large : small;
	sort(&s, start, count);
	__libc_free(large);
}

weak void qsort(void *start, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	sort_with_room((struct sort){.size = size, .plain = compare}, start, count);
}

weak void qsort_r(void *start, size_t count, size_t size, int (*compare)(const void *, const void *, void *), void *context)
{
	sort_with_room((struct sort){.size = size, .with_context = compare, .context = context}, start, count);
}
