/* What a thread has alone is followed in order. What threads share is secret if it ever holds a secret. */
#include <pthread.h>
#include "use.h"

static unsigned char key[16], shared;

static void *work(void *argument) {
  unsigned char own[16];
  memcpy(own, key, sizeof own);
  pnacl_public(own, 8);
  USE(own[7]);
  USE(own[8]); // leak
  *(unsigned char *)argument = shared = own[9];
  return NULL;
}

int main(void) {
  unsigned char given = 0, own[16];
  pthread_t thread;
  FILL(key);
  pnacl_secret(key, sizeof key);
  pthread_create(&thread, NULL, work, &given);
  given = shared = 0;
  pthread_join(thread, NULL);
  USE(given); // leak
  USE(shared); // leak
  memcpy(own, key, sizeof own);
  pnacl_public(own, 8);
  USE(own[0]);
}
