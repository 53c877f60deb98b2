/* Reading bytes that may be hostile, and writing text. Neither goes past its end. */

struct reader {
  const unsigned char *at, *end;
};

static bool lies_within(word at, word size, word limit) { return at <= limit && size <= limit - at; }

static bool holds(struct reader r, const void *at, word size) { return lies_within((word)at - (word)r.at, size, (word)r.end - (word)r.at); }

/* The bytes from an offset on, or none. */
static struct reader read_from(struct reader r, word offset) {
  return (struct reader){offset < (word)(r.end - r.at) ? r.at + offset : r.end, r.end};
}

static uint32_t read_bytes(struct reader *r, unsigned count) {
  uint32_t value = 0;
  for (unsigned i = 0; i < count && r->at < r->end; i++) value |= (uint32_t)*r->at++ << 8 * i;
  return value;
}

static int32_t read_leb(struct reader *r, bool is_signed) {
  uint32_t value = 0, byte = 0x80;
  unsigned shift = 0;
  for (; byte & 0x80 && shift < 32; shift += 7) value |= ((byte = read_bytes(r, 1)) & 0x7f) << shift;
  return is_signed && byte & 0x40 && shift < 32 ? value | UINT32_MAX << shift : value;
}

/* It always ends in a NUL. */
struct text {
  char *at, *last;
};

#define TEXT(array) (*(array) = 0, (struct text){(array), (array) + sizeof(array) - 1})

static void put(struct text *t, const char *more) {
  while (*more && t->at < t->last) *t->at++ = *more++;
  *t->at = 0;
}

static void put_number(struct text *t, uint32_t number, uint32_t base) {
  char digits[11] = {0}, *first = digits + sizeof digits - 1;
  do *--first = "0123456789abcdef"[number % base]; while (number /= base);
  put(t, first);
}

/* Writes a name that ends in a NUL. What a terminal might obey, and what is not UTF-8, becomes a question mark. */
static void put_printable(struct text *t, struct reader name) {
  for (uint32_t c; t->last - t->at >= 4 && (c = read_bytes(&name, 1));) {
    char encoded[5] = {c};
    unsigned length = c < 0xc2 || c > 0xf4 ? 1 : c < 0xe0 ? 2 : c < 0xf0 ? 3 : 4, got = 1;
    if (length > 1) c &= 0x7f >> length;
    for (; got < length && name.at < name.end && (*name.at & 0xc0) == 0x80; got++) c = c << 6 | ((encoded[got] = *name.at++) & 0x3f);
    put(t, got == length && (length == 1 ? c >= ' ' && c <= '~' : c >= 0xa0) ? encoded : "?");
  }
}
