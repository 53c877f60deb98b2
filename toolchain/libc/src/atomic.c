/* What clang calls for atomic objects that are too large or too loosely aligned for an
   instruction. Each object is guarded by a lock chosen by its address. */
#include "port.h"

#include <stdbool.h>

/* clang lets no function be defined under a builtin's name. */
#define NAMED(name) __asm__("__atomic_" name)

enum { LOCK_COUNT = 64 };

static volatile int *lock(const void *object)
{
	static volatile int locks[LOCK_COUNT];
	volatile int *chosen = &locks[(uintptr_t)object / 64 % LOCK_COUNT];
	LOCK(chosen);
	return chosen;
}

/* Other code may use instructions on such an object, and they would ignore a lock. */
bool atomic_is_lock_free(size_t size, const void *object) NAMED("is_lock_free");
bool atomic_is_lock_free(size_t size, const void *object)
{
	return size && size <= 8 && !(size & (size - 1)) && (uintptr_t)object % size == 0;
}

#define SWAP_IF(T)                                                                                       \
	case sizeof(T): {                                                                                \
		T old, new;                                                                              \
		memcpy(&old, expected, sizeof old);                                                      \
		memcpy(&new, desired, sizeof new);                                                       \
		bool swapped = __atomic_compare_exchange_n((T *)object, &old, new, false, __ATOMIC_SEQ_CST, \
							   __ATOMIC_SEQ_CST);                            \
		memcpy(expected, &old, sizeof old);                                                      \
		return swapped;                                                                          \
	}

bool atomic_compare_exchange(size_t, void *, void *, const void *, int, int) NAMED("compare_exchange");
bool atomic_compare_exchange(size_t size, void *object, void *expected, const void *desired, int success unused,
			     int failure unused)
{
	switch (atomic_is_lock_free(size, object) ? size : 0) {
		SWAP_IF(uint8_t)
		SWAP_IF(uint16_t)
		SWAP_IF(uint32_t)
		SWAP_IF(uint64_t)
	}
	volatile int *held = lock(object);
	bool equal = !memcmp(object, expected, size);
	memcpy(equal ? object : expected, equal ? desired : object, size);
	UNLOCK(held);
	return equal;
}

void atomic_exchange(size_t, void *, const void *, void *, int) NAMED("exchange");
void atomic_exchange(size_t size, void *object, const void *value, void *old, int order)
{
	if (atomic_is_lock_free(size, object)) {
		uint64_t seen = 0;
		while (!atomic_compare_exchange(size, object, &seen, value, order, order)) {}
		if (old)
			memcpy(old, &seen, size);
		return;
	}
	volatile int *held = lock(object);
	/* Byte by byte, as `value` and `old` may be the same. */
	for (size_t i = 0; i < size; i++) {
		char byte = ((char *)object)[i];
		((char *)object)[i] = ((const char *)value)[i];
		if (old)
			((char *)old)[i] = byte;
	}
	UNLOCK(held);
}

void atomic_store(size_t, void *, const void *, int) NAMED("store");
void atomic_store(size_t size, void *object, const void *value, int order)
{
	atomic_exchange(size, object, value, 0, order);
}

#define LOAD(T)                                                             \
	case sizeof(T): {                                                   \
		T value = __atomic_load_n((T *)object, __ATOMIC_SEQ_CST);   \
		memcpy(result, &value, sizeof value);                       \
		return;                                                     \
	}

void atomic_load(size_t, void *, void *, int) NAMED("load");
void atomic_load(size_t size, void *object, void *result, int order unused)
{
	switch (atomic_is_lock_free(size, object) ? size : 0) {
		LOAD(uint8_t)
		LOAD(uint16_t)
		LOAD(uint32_t)
		LOAD(uint64_t)
	}
	volatile int *held = lock(object);
	memcpy(result, object, size);
	UNLOCK(held);
}
