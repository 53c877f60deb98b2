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

/* It refuses controls, format characters such as those that turn text around, spaces but for the plain one, surrogates, private use,
 * and U+FFFD. A test compares it with Printable in internal/target/lines. */
static bool is_printable(uint32_t c) {
  static const uint32_t refused[][2] = {
      {0, 0x1f}, {0x7f, 0xa0}, {0xad, 0xad}, {0x600, 0x605}, {0x61c, 0x61c}, {0x6dd, 0x6dd}, {0x70f, 0x70f}, {0x890, 0x891},
      {0x8e2, 0x8e2}, {0x1680, 0x1680}, {0x180e, 0x180e}, {0x2000, 0x200f}, {0x2028, 0x202f}, {0x205f, 0x2064}, {0x2066, 0x206f},
      {0x3000, 0x3000}, {0xd800, 0xf8ff}, {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xfffd, 0xfffd}, {0x110bd, 0x110bd}, {0x110cd, 0x110cd},
      {0x13430, 0x1343f}, {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0001, 0xe0001}, {0xe0020, 0xe007f}, {0xf0000, UINT32_MAX}};
  unsigned i = 0;
  while (c > refused[i][1]) i++;
  return c < refused[i][0];
}

/* Writes a name that ends in a NUL. What a terminal might obey, and each byte that is not UTF-8, becomes a question mark. */
static void put_printable(struct text *t, struct reader name) {
  enum { LONGEST_NAME = 1024 };
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000}; /* by length: a smaller one has a shorter form */
  if (name.end - name.at > LONGEST_NAME) name.end = name.at + LONGEST_NAME;
  for (uint32_t c; t->last - t->at >= 4 && (c = read_bytes(&name, 1));) {
    char encoded[5] = {c};
    struct reader rest = name;
    unsigned length = c < 0x80 ? 1 : c < 0xe0 ? 2 : c < 0xf0 ? 3 : 4, got = 1;
    bool valid = c < 0x80 || (c >= 0xc0 && c < 0xf8);
    if (length > 1) c &= 0x7f >> length;
    for (; got < length && rest.at < rest.end && (*rest.at & 0xc0) == 0x80; got++) c = c << 6 | ((encoded[got] = *rest.at++) & 0x3f);
    valid = valid && got == length && c >= least[length] && c <= 0x10ffff && (c < 0xd800 || c > 0xdfff);
    if (valid) name = rest;
    put(t, valid && is_printable(c) ? encoded : "?");
  }
}
