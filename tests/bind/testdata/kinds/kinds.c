#include "kinds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct handle { int value; };

int counter = 3;
const char greeting[] = "hello";
point origin = {-1, 0.5};

int add(int a, int b) { return counter++, a + b; }
int add_(int a, int b) { return a + b + 100; }
int read_byte(int type, int len, int ctx, int uint32) { return type * 1000 + len * 100 + ctx * 10 + uint32; }
int LZ4_compress_default(void) { return 4; }
int64_t widen(int8_t a, uint8_t b, int16_t c, uint16_t d, char e, bool f, long g, unsigned long h) {
  return (int64_t)a + b + c + d + e + f + g + h;
}
int8_t narrow(int v) { return (int8_t)v; }
uint64_t complement(uint64_t v) { return ~v; }
double mix(float f, double d, long double l) { return (double)(f + d * l); }
float half(float f) { return f / 2; }
bool is_odd(int v) { return v & 1; }
enum color next_color(enum color c) { return c == RED ? GREEN : BLUE; }

size_t total(const char *a, const signed char *b, const unsigned char *c, const void *d) {
  return strlen(a) + strlen((const char *)b) + c[0] + (d ? *(const char *)d : 1000);
}
const char *name_of(enum color c) { return c == RED ? "red" : NULL; }
void divide(int a, int b, int *quotient, int *rest) { *quotient = a / b, *rest = a % b; }
int open_handle(int value, handle **out) {
  *out = malloc(sizeof **out);
  return (*out)->value = value;
}
int handle_value(handle *h) { return h->value; }
other_handle no_handle(void) { return NULL; }

point scale(point p, int by) { return (point){(int16_t)(p.x * by), p.y * by}; }
wrapped twice(wrapped w) { return (wrapped){w.value * 2}; }
tiny negate(tiny t, struct empty nothing) { return (void)nothing, (tiny){(signed char)-t.value}; }

static int visit(struct node *n) { return n->tag; }
struct node make_node(void) {
  return (struct node){'n', -(1ll << 40), NULL, "first", {{1, 2}, {3, 4}}, {5, 6}, {.as_float = 1}, visit, true};
}
int64_t sum_nodes(const struct node *n) { return n ? n->wide + n->corners[1].x + n->as_int + sum_nodes(n->next) : 0; }
struct flags make_flags(void) { return (struct flags){5, -9, true, 1ull << 39, BLUE}; }
int64_t sum_flags(struct flags f) { return f.low + f.negative + f.on + (int64_t)f.wide + f.color; }
struct packed repack(struct packed p) { return (struct packed){(char)(p.tag + 1), p.length + 1, p.weight + 1}; }
union number to_real(union number n) { return (union number){.real = (double)n.integer}; }
struct message *make_message(void) {
  struct message *m = malloc(sizeof *m + 2 * sizeof m->samples[0]);
  m->length = 2, m->samples[0] = -7, m->samples[1] = 8;
  return m;
}
size_t layout(int which) {
  return (size_t[]){sizeof(struct node), offsetof(struct node, wide), offsetof(struct node, corners), offsetof(struct node, done),
                    sizeof(point), sizeof(struct packed), sizeof(struct with_vector)}[which];
}
int before_vector(const struct with_vector *v) { return v->before; }

int format_list(char *to, size_t size, const char *pattern, va_list args) { return vsnprintf(to, size, pattern, args); }
int format(char *to, size_t size, const char *pattern, ...) {
  va_list args;
  va_start(args, pattern);
  int length = format_list(to, size, pattern, args);
  va_end(args);
  return length;
}

int fold(binary f, const int *values, int count) { return count == 1 ? *values : f(*values, fold(f, values + 1, count - 1)); }
static int subtract(int a, int b) { return a - b; }
comparison subtraction(void) { return subtract; }
point apply(transform *f, point p) { return f(p, (wrapped){1.5f}); }
int each_word(const char *(*next)(void *, bool, double), void *state) {
  int length = 0;
  for (const char *word; (word = next(state, length == 0, 0.25));) length += (int)strlen(word);
  return length;
}
void report(void (*log)(const char *, ...)) { log("%s %d %.1f", "got", 2, 3.5); }

int use_host(int question) { return ask_host(question) + 1; }

__int128 too_wide(__int128 v) { return v; }
