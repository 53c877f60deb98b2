
/* PNaCl: maths functions set neither errno nor exception flags. */
#undef math_errhandling
#define math_errhandling 0
