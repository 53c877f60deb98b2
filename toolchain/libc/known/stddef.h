/* The Boehm collector must be told where a machine has its variables and its stack. A build may say so itself. */
#if defined(GCCONFIG_H) && !defined(mach_type_known) && !defined(DATASTART) && !defined(EMSCRIPTEN)
#ifdef __cplusplus
extern "C"
#endif
int __pnacl_heap_start(void);
#define mach_type_known
#define MACH_TYPE "LE32"
#define OS_TYPE "PNACL"
#define ALIGNMENT 4
#define CPP_WORDSZ 32
#define DATASTART ((ptr_t)0x10000)
#define DATAEND ((ptr_t)__pnacl_heap_start())
#define STACKBOTTOM ((ptr_t)0x40000000)
#define USE_MMAP_ANON
#define GETPAGESIZE() 65536
#endif
