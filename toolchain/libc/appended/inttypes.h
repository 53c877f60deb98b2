
/* PNaCl: intptr_t is long. */
#undef __PRIPTR
#define __PRIPTR "l"
