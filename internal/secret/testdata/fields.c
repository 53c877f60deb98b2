/* A secret field is one however it is reached, and its neighbours stay public. */
#include <stdio.h>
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

struct node { struct node *next; SECRET int key; char name[8]; int age; };
struct node nodes[2] = {{nodes + 1, 1, "a"}, {0, 2, "b"}};

static void list(void) {
  for (struct node *n = nodes; n; n = n->next) printf("%s %d\n", n->name, n->age);
}

int main(void) { variables(), globals(), copies(), heap(), list(); }
