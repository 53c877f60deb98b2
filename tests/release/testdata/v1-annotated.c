/* The source of v1-annotated.a and v1-annotated.nexe, for the record: those files are never built again.
   The first annotation is false, so that a check shows its values. */
#include <errno.h>
#include <pnacl.h>
#include <sys/stat.h>
#include <unistd.h>
struct pair { int left; unsigned right : 4; };

PNACL_ANNOT("\\ensures p->left == \\old(p->left) + rounds + p->right;")
static void advance(struct pair *p, int rounds, PNACL_ANNOT("\\invariant \\secret();") unsigned key) {
adding:
  PNACL_ANNOT("\\ensures \\count() == rounds;")
  for (int i = 0; i < rounds; i++) p->left += 1 + (key & 0);
}

int main(int argc, char **argv) {
  struct stat root;
  advance(&(struct pair){5, 1}, argc + 1, argv[0][0]);
  return fstat(99, &root) != -1 || errno != EBADF || write(1, "frozen\n", 7) != 7;
}
