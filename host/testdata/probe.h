/* A library that does whatever a host must cope with. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int (*step)(int);

int add(int a, int b);
void nothing(void);
double mix(signed char a, int64_t b, float c, double d, unsigned short e);
int format(char *to, int size, const char *format, ...);
unsigned sum(const unsigned char *bytes, int size);
void reverse(unsigned char *bytes, int size);
int greet(const char **text);
int apply(step f, int x);
step doubler(void);
int ask(int x);
int started(void);

int protect(step f, int x);
void bail(int value);
int catching(step f, int x);
void throwing(int value);

int echo(void);
int store(const char *path, const char *text);
const char *variable(const char *name);
int lock(const char *path, int type);
void unlock(const char *path);
int write_to_closed_pipe(void);
int leak_descriptors(void);
void *allocate(int size);
void *map_page(void);
void unmap_page(void *page);

int in_threads(int count, step f);
int leak_threads(void);
int churn(int rounds);
void trap_in_thread(void);

void read_null(void);
void write_constant(void);
int divide(int a, int b);
int recurse(int depth);
int recurse_with_array(int depth);
void fail_assertion(void);
void leave(int status);
void spin(void);
void sleep_forever(void);
void deadlock(void);

#ifdef __cplusplus
}
#endif
