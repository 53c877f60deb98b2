/* The link takes this unless the program has a main of its own. */
#include <stddef.h>
#include <stdint.h>

typedef int target(const uint8_t *data, size_t size);

target LLVMFuzzerTestOneInput;
int LLVMFuzzerRunDriver(int *argc, char ***argv, target *);

int main(int argc, char **argv) { return LLVMFuzzerRunDriver(&argc, &argv, LLVMFuzzerTestOneInput); }
