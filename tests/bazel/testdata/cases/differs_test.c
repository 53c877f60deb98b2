#include <stdio.h>
#include <unistd.h>

int main(void) {
  unsigned long long noise;
  if (getentropy(&noise, sizeof noise) != 0) return 1;
  printf("steady\nnoise %llx\n", noise);
}
