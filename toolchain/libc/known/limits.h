/* Abseil has mmap, semaphores and sched_yield only on systems that it lists, and without mmap it has no mutex.
   Akaros is the one whose macro promises those and nothing else. */
#if defined(ABSL_BASE_CONFIG_H_) && !defined(__ros__)
#define __ros__ 1
#endif
