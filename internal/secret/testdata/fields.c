/* A secret field is one however it is reached, and its neighbours stay public. */
#include "use.h"

struct tag { SECRET unsigned char b[32]; };
struct user { int id; char name[12]; SECRET int pin, puk; short age; unsigned flag : 1; };
struct last { int open, shut SECRET, more; };
struct outer { int count; struct tag tag; char note[8]; };
typedef struct { int (*call)(int); SECRET char *text; SECRET char key[4]; } nameless;
union pun { SECRET unsigned word; unsigned char bytes[4]; };
struct holder { struct tag *tag; };

struct user everyone[100], one;
const struct user fixed = {1, "root", 1234, 5678};
struct tag *shared;

APART static int by_value(struct user u) {
  USE(u.id);
  USE(BYTE(u, 17)); // leak
  return 0;
}

static void variables(void) {
  struct tag a, b = {0};
  FILL(a);
  USE(memcmp(&a, &b, sizeof a)); // leak
  struct user u;
  FILL(u);
  USE(BYTE(u, 0));
  USE(BYTE(u, 16)); // leak
  USE(BYTE(u, 20)); // leak
  USE(BYTE(u, 24));
  USE(u.flag);
  USE(u.name[source]);
  USE(strlen(u.name) > 3);
  by_value(u);
  struct last l;
  FILL(l);
  USE(BYTE(l, 0));
  USE(BYTE(l, 4)); // leak
  USE(BYTE(l, 8));
  struct outer o;
  FILL(o);
  USE(BYTE(o, 9)); // leak
  USE(BYTE(o.tag, source)); // leak
  USE(o.note[source]);
  nameless n;
  FILL(n);
  USE(n.call);
  USE(n.text);
  USE(n.text[0]); // leak
  USE(BYTE(n, 8)); // leak
  union pun p;
  FILL(p);
  USE(p.bytes[1]); // leak
}

static void globals(void) {
  FILL(everyone), FILL(one);
  USE(everyone[source].id);
  USE(everyone[source].name[source]);
  USE(BYTE(everyone[70], 16)); // leak
  USE(strlen(one.name) > 3);
  USE(BYTE(one, 16)); // leak
  USE(BYTE(fixed, 16) == source); // leak
}

static void copies(void) {
  struct user from, to, other;
  unsigned char bytes[sizeof from];
  FILL(from), FILL(other);
  to = from;
  write(1, &to, sizeof to);
  USE(to.id);
  USE(to.age);
  USE(to.name[source]);
  memcpy(bytes, &from, sizeof from);
  USE(bytes[source]); // leak
  memcpy(other.name, &BYTE(from, 16), 4);
  USE(other.name[source]); // leak
  /* The optimizer knows where these bytes came from. */
  struct tag filled;
  memset(&filled, source, sizeof filled);
  USE(BYTE(filled, 3)); // leak
}

static void heap(void) {
  struct user *u = malloc(sizeof *u);
  FILL(*u);
  USE(BYTE(*u, 16)); // leak
  USE(u->age);
  shared = malloc(sizeof *shared);
  FILL(*shared);
  USE(BYTE(*shared, 1)); // leak
  struct holder h;
  h.tag = malloc(sizeof *h.tag);
  FILL(*h.tag);
  USE(BYTE(*h.tag, 1)); // leak
  _Alignas(int) unsigned char packet[sizeof *u];
  FILL(packet);
  write(1, &((struct user *)packet)->pin, 4);
  USE(packet[16]); // leak
  USE(packet[0]);
}

#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define MANY(X) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5)
#define DEFINE(n) char plain##n[32];
#define LIST(n) plain##n,
MANY(DEFINE)
struct tag last;
char *too_many[] = {MANY(LIST) (char *)&last};

int main(void) {
  variables(), globals(), copies(), heap();
  USE(*too_many[source]); // leak
}
