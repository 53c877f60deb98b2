
/* PNaCl: musl's 1,024 bytes would mean many more service calls. */
#undef BUFSIZ
#define BUFSIZ 8192
