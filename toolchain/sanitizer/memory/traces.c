/* Records that last for ever, and among them the backtraces of malloc and free. */
#include "memory.h"

/* A deeply recursive program has ever new backtraces. Past this many bytes of them, blocks go without. */
enum { TRACE_BUDGET = 96 << 20 };

size_t __trace_count;

void *__allocate_record(size_t size)
{
	enum { STEP = 4 * PAGE_SIZE };
	static uintptr_t next, end;
	if (size > end - next) {
		uintptr_t start = __claim_span(STEP, 0);
		if (!start)
			return 0;
		next = start, end = start + STEP;
	}
	return (void *)((next += round_up(size, sizeof(void *))) - round_up(size, sizeof(void *)));
}

static bool is_same(const struct trace *stored, const struct backtrace *trace)
{
	unsigned differences = stored->count ^ trace->count;
	for (unsigned i = 0; i < MIN(stored->count, trace->count); i++)
		differences |= stored->places[i] ^ trace->places[i];
	return !differences;
}

struct trace *__store_trace(const struct backtrace *trace)
{
	enum { BUCKET_BITS = 17 };
	static struct trace **buckets; /* in a span, which the leak check passes over */
	static size_t used;
	if (!buckets && !(buckets = (struct trace **)__claim_span(sizeof *buckets << BUCKET_BITS, 0)))
		return 0;
	uint32_t hash = 0;
	for (unsigned i = 0; i < trace->count; i++)
		hash = (__builtin_rotateleft32(hash, 5) ^ trace->places[i]) * 0x9e3779b1u;
	struct trace **bucket = &buckets[hash >> (32 - BUCKET_BITS)], *stored;
	for (stored = *bucket; stored; stored = stored->next)
		if (stored->hash == hash && is_same(stored, trace))
			return stored;
	size_t size = sizeof *stored + trace->count * sizeof *trace->places;
	if (used > TRACE_BUDGET || !(stored = __allocate_record(size)))
		return 0;
	*stored = (struct trace){.next = *bucket, .hash = hash, .count = trace->count};
	memcpy(stored->places, trace->places, trace->count * sizeof *trace->places);
	used += size, __trace_count++;
	return *bucket = stored;
}

/* The link makes the program keep this a hash of the calls in progress. */
hidden _Thread_local uint64_t __sanitizer_call_path;

noinline struct trace *__sanitizer_trace_of_path(void)
{
	enum { KNOWN_BITS = 14 };
	static struct known {
		uint64_t path;
		struct trace *trace;
	} *table;
	uint64_t path = __sanitizer_call_path;
	if (unlikely(!table) && !(table = (struct known *)__claim_span(sizeof *table << KNOWN_BITS, 0)))
		return 0;
	struct known *known = &table[((uint32_t)path ^ (uint32_t)(path >> 32)) * 0x9e3779b1u >> (32 - KNOWN_BITS)];
	if (unlikely(known->path != path)) {
		struct backtrace trace;
		capture(&trace, MIN(options.malloc_context_size, MOST_FRAMES), 3);
		*known = (struct known){path, __store_trace(&trace)};
	}
	return known->trace;
}
