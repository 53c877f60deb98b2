// A library with every kind of type that an interface can hold.
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KINDS_ANSWER 42
#define KINDS_LEAST (-2147483647 - 1)
#define KINDS_MOST 0xffffffffffffffffull

enum color { RED, GREEN = 5, BLUE = -1 };
enum { lower_case = 7 };

typedef struct point { int16_t x; double y; } point;
typedef struct { float value; } wrapped;
typedef struct { signed char value; } tiny;
struct empty {};
typedef struct handle handle;
typedef struct other_handle *other_handle;

struct node {
  char tag;
  int64_t wide;
  struct node *next;
  const char *name;
  point corners[2];
  struct { uint8_t r, g; } shade;
  union { int32_t as_int; float as_float; };
  int (*visit)(struct node *);
  bool done;
};
struct flags { unsigned low : 3; int negative : 5; bool on : 1; uint64_t wide : 40; enum color color : 4; };
struct __attribute__((packed)) packed { char tag; uint32_t length; double weight; };
union number { int64_t integer; double real; uint8_t bytes[8]; };
struct message { uint32_t length; int16_t samples[]; };
struct with_vector { int before; __attribute__((vector_size(16))) float lanes; };

typedef int (*binary)(int, int);
typedef int (*comparison)(int, int);
typedef point transform(point, wrapped);

extern int counter;
extern const char greeting[];
extern point origin;

int add(int a, int b);
int add_(int a, int b);
int close(int);
int read_byte(int type, int len, int ctx, int uint32);
int LZ4_compress_default(void);
int64_t widen(int8_t a, uint8_t b, int16_t c, uint16_t d, char e, bool f, long g, unsigned long h);
int8_t narrow(int v);
uint64_t complement(uint64_t v);
double mix(float f, double d, long double l);
float half(float f);
bool is_odd(int v);
enum color next_color(enum color c);

size_t total(const char *a, const signed char *b, const unsigned char *c, const void *d);
const char *name_of(enum color c);
void divide(int a, int b, int *quotient, int *rest);
int open_handle(int value, handle **out);
int handle_value(handle *h);
other_handle no_handle(void);

point scale(point p, int by);
wrapped twice(wrapped w);
tiny negate(tiny t, struct empty nothing);
struct node make_node(void);
int64_t sum_nodes(const struct node *n);
struct flags make_flags(void);
int64_t sum_flags(struct flags f);
struct packed repack(struct packed p);
union number to_real(union number n);
struct message *make_message(void);
size_t layout(int which);
int before_vector(const struct with_vector *v);

int format(char *to, size_t size, const char *pattern, ...);
int format_list(char *to, size_t size, const char *pattern, va_list args);

int fold(binary f, const int *values, int count);
comparison subtraction(void);
point apply(transform *f, point p);
int each_word(const char *(*next)(void *state, bool first, double weight), void *state);
void report(void (*log)(const char *pattern, ...));

int ask_host(int question);
int use_host(int question);

__int128 too_wide(__int128 v);
