/* The routines that llc calls. The first three become single instructions. */

void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
void *memset(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

typedef unsigned __int128 pair;

static pair join(uint64_t high, uint64_t low) { return (pair)high << 64 | low; }

pair __multi3(pair a, pair b) {
  uint64_t a0 = (uint32_t)a, a1 = (uint64_t)a >> 32, b0 = (uint32_t)b, b1 = (uint64_t)b >> 32;
  __asm__("" : "+r"(a0), "+r"(b0)); /* LLVM would know the sum for a wide product, and call this routine for it */
  uint64_t first = a1 * b0 + (a0 * b0 >> 32), second = a0 * b1 + (uint32_t)first;
  uint64_t high = a1 * b1 + (first >> 32) + (second >> 32);
  return join(high + (uint64_t)(a >> 64) * (uint64_t)b + (uint64_t)a * (uint64_t)(b >> 64), (uint64_t)a * (uint64_t)b);
}

static pair shift_right(pair x, unsigned count, uint64_t fill) {
  uint64_t high = x >> 64, low = x;
  if (count & 64) low = high, high = fill;
  count %= 64;
  return count ? join(fill << (64 - count) | high >> count, high << (64 - count) | low >> count) : join(high, low);
}

pair __lshrti3(pair x, int count) { return shift_right(x, count, 0); }
pair __ashrti3(pair x, int count) { return shift_right(x, count, -(uint64_t)(x >> 127)); }

pair __ashlti3(pair x, int count) {
  uint64_t high = x >> 64, low = x;
  if (count & 64) high = low, low = 0;
  count &= 63;
  return count ? join(high << count | low >> (64 - count), low << count) : join(high, low);
}
