
/* PNaCl: programs count on this, which comes with <pthread.h> too. */
#ifdef _GNU_SOURCE
#ifdef __cplusplus
extern "C"
#endif
void *(memcpy)(void *__restrict, const void *__restrict, size_t);
#endif
