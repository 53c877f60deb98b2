/* An atomic operation that compares is a loop with a branch on most ISAs. */
#include "use.h"

int main(void) {
  static int a, b, c;
  SECRET int key = source;
  __sync_val_compare_and_swap(&a, key, 1); // leak
  __atomic_fetch_max(&b, key, __ATOMIC_SEQ_CST); // leak
  __atomic_fetch_add(&c, key, __ATOMIC_SEQ_CST);
}
