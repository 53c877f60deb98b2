#include "rough.h"

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>

__attribute__((constructor)) static void start() {
  if (getenv("GREET")) on_start(getenv("GREET"));
}
__attribute__((destructor)) static void end() { printf("bye"); }

int divide(int a, int b) { return a / b; }
int peek(const int *p) { return *p; }
void give_up(void) { fputs("first\nno \033[2Jway\n", stderr), abort(); }
void leave(int status) { exit(status); }
static int (*volatile again)(int) = recurse;
int recurse(int n) { return again(n + 1) * again(n + 2); }
int *forge(unsigned address) { return (int *)address; }
char *unterminated(void) { return (char *)memset((char *)(1 << 30) - 4, 'x', 4); }

static action kept;
void keep(action f) { kept = f; }
int run_kept(int n) { return kept(n); }
int run(action f, int n) { return f(n); }
int run_wrongly(action f) {
  void *volatile hidden = (void *)f;
  return ((int (*)(double))hidden)(1);
}

static jmp_buf handler;
int protect(action f) {
  if (int code = setjmp(handler)) return -code;
  return f(0);
}
void jump(int code) { longjmp(handler, code); }
int try_catch(action f) try { return f(0); } catch (int code) { return -code; }
void throw_int(int code) { throw code; }

char *find(const char *text, int c) { return (char *)strchr(text, c); }
void increment(uint8_t *to, uint8_t *from, size_t size) {
  for (size_t i = 0; i < size; i++) to[i] = from[i] + 1;
}
size_t total_length(char **words) { return *words ? strlen(*words) + total_length(words + 1) : 0; }
void count_name(struct named *n) { n->length = (int)strlen(n->name), n->small++; }
void advance(struct cursor *c) { *c->next++ = 7, c->number = c->number ? c->number + 1 : (uintptr_t)c; }
unsigned misalignment(const struct aligned *p) { return (uintptr_t)p % 256; }

int echo_input(void) { return printf("%c", getchar()); }
int copy_file(const char *from, const char *to) {
  char text[100];
  FILE *in = fopen(from, "r"), *out = in ? fopen(to, "w") : nullptr;
  return out ? fwrite(text, 1, fread(text, 1, sizeof text, in), out), fclose(in), fclose(out) : -1;
}
int then(void) { return 1; }
int __proto__(void) { return 2; }
int alloc(void) { return 3; }
