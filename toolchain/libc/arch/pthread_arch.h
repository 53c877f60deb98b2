void *__pnacl_thread_pointer(void);

#define __get_tp() ((uintptr_t)__pnacl_thread_pointer())
#define TLS_ABOVE_TP
#define GAP_ABOVE_TP 0
