// Calls zlib in a sandbox, and survives giving it a bad pointer.
#include <stdio.h>

#include "zlib_sandbox.h"

int main(void) {
  pnacl_sandbox zlib;
  uint32_t sum = 0;
  const pnacl_error *error = zlib_sandbox_new(NULL, &zlib);
  if (!error) error = zlib_sandbox_adler32(zlib, 1, pnacl_string("Wikipedia"), 9, &sum);
  if (error) {
    fprintf(stderr, "%s\n", error->message);
    return 1;
  }
  printf("adler32: %u\n", sum);

  int32_t status;
  error = zlib_sandbox_compress(zlib, pnacl_null(), pnacl_null(), pnacl_null(), 0, &status);
  printf("survived: %s\n", error ? error->message : "no error");
  int passed = sum == 300286872 && error;
  pnacl_close(zlib);
  return !passed;
}
