/* The ways in from the host. */

/* A host may call this first. It then words traps itself, from pnacl_trap_reason. Pages are of 64 KiB, and 0 is no limit. */
EXPORT("pnacl_configure") void configure(uint32_t most_pages, uint32_t cpus) {
  settings.most_pages = most_pages, settings.cpus = cpus, settings.reports = true;
}

static void start(void) {
  pnacl_set_thread_word(STACK_POINTER, MEMORY_SIZE);
  pnacl_set_thread_word(STACK_LIMIT, MEMORY_SIZE - STACK_SIZE);
  pnacl_enter_start();
}

#if PNACL_LIBRARY

__attribute__((import_module("pnacl"), import_name("call_host"))) void call_host(address frame);

EXPORT("_initialize") void _initialize(void) { start(); }
EXPORT("pnacl_call") void call(address frame) { pnacl_enter_call(frame); }
EXPORT("pnacl_bias") uint32_t get_bias(void) { return pnacl_program.bias; }
EXPORT("pnacl_exports") address get_exports(void) { return pnacl_program.exports; }
EXPORT("pnacl_thread_word") uint32_t get_thread_word(int which) { return pnacl_thread_word(which); }
EXPORT("pnacl_set_thread_word") void set_thread_word(int which, uint32_t value) { pnacl_set_thread_word(which, value); }

#else

static void call_host(address frame UNUSED) { pnacl_trap(TRAP_NOT_A_FUNCTION); }

EXPORT("_start") void _start(void) { start(); }

#endif

int pnacl_service_call_host(address frame) { return call_host(frame), 0; }
