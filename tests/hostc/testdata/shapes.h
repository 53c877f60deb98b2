/* A library with every kind of type and every way to fail. The hosts include this beside its bindings. */
#ifndef SHAPES_H
#define SHAPES_H
#include <stddef.h>
#include <stdint.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHAPES_LEVEL (-3)
#define SHAPES_MASK 0xffffffffffffull
enum color { RED, GREEN = 7 };

struct point { int8_t tag; double x; short y; };
typedef struct { float only; } wrapped;
typedef int (*visitor)(int, void *);
struct node { struct node *next; const char *name; long size; visitor visit; struct point corners[2]; };
struct flags { unsigned low : 3; int middle : 9; char byte; uint64_t high : 40; };
struct __attribute__((packed)) tight { char a; int32_t b; };
union either { int32_t number; char text[7]; };

extern int counter;

int host_twice(int); /* the import */

void nothing(void);
int add(int a, int b);
int bump(void);
double mix(int8_t a, uint16_t b, int64_t c, float d, double e, bool f);
bool is_green(enum color);
struct point moved(struct point p, wrapped by);
int sum_of_padding(struct point p);
wrapped half(wrapped);
int64_t sum_flags(const struct flags *, struct tight, union either);
const char *greeting(void);
void upper(char *text, size_t size);
size_t measure(const char *text);
int make_node(const char *name, struct node **result);
int format(char *to, size_t size, const char *form, ...);
int visit(visitor, int n, void *context);
struct point transform(struct point (*step)(struct point, const char *), struct point);
visitor own_visitor(void);
int through_import(int);
int protect(visitor);
void raise_error(int code);
int catching(visitor);
void throw_error(int code);
int in_threads(visitor, int count);
int echo(void);
const char *variable(const char *name);
int write_file(const char *path);
bool can_allocate(size_t size);
void spin(visitor first);
void crash(int *at);
int recurse(int);
void quit(int status);
void fail_assertion(void);

#ifdef __cplusplus
}
#endif

/* As real headers do. */
#define measure(text) (measure)(text)
#define corners corners_of_node
#endif
