// A library that fails in every way, and hands out pointers that are not to be trusted.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define URL 1

typedef int (*action)(int);
struct named { const char *name; int length; union { uint8_t small; float real; }; char label[4]; int __proto__; };
struct cursor { uint8_t *next; union { unsigned number; char *text; }; };
struct __attribute__((aligned(256))) aligned { char c; };

void on_start(const char *greeting);

int divide(int a, int b);
int peek(const int *p);
void give_up(void);
void leave(int status);
int recurse(int n);
int *forge(unsigned address);
char *unterminated(void);

void keep(action f);
int run_kept(int n);
int run(action f, int n);
int run_wrongly(action f);
int protect(action f);
void jump(int code);
int try_catch(action f);
void throw_int(int code);

char *find(const char *text, int c);
void increment(uint8_t *to, uint8_t *from, size_t size);
size_t total_length(char **words);
void count_name(struct named *n);
void advance(struct cursor *c);
unsigned misalignment(const struct aligned *p);

int echo_input(void);
int copy_file(const char *from, const char *to);
int then(void);
int __proto__(void);
int alloc(void);

#ifdef __cplusplus
}
#endif
