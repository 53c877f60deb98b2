/* In place of what libjpeg-turbo's CMake would write, for every target. */
#define JPEG_LIB_VERSION 62
#define MEM_SRCDST_SUPPORTED 1
#define BITS_IN_JSAMPLE 8
