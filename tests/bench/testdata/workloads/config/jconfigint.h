/* In place of what libjpeg-turbo's CMake would write, for every target. */
#define INLINE inline __attribute__((always_inline))
#define FALLTHROUGH
#define SIZEOF_SIZE_T __SIZEOF_SIZE_T__
#define PACKAGE_NAME ""
#define VERSION ""
#define BUILD ""
#define NO_GETENV
#define NO_PUTENV
