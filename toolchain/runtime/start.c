/* From the kernel's hand-over to the program's _start. */

static void set_resource_limits(void) {
  struct { uint64_t soft, hard; } none = {0}, descriptors_limit;
  sys(prlimit64, 0, RLIMIT_CORE, &none, NULL);
  /* The runtime's own descriptors must not come out of the program's share. */
  if (sys(prlimit64, 0, RLIMIT_NOFILE, NULL, &descriptors_limit) < 0) return;
  descriptors_limit.soft = descriptors_limit.hard;
  sys(prlimit64, 0, RLIMIT_NOFILE, &descriptors_limit, NULL);
}

static void identify_executable(void) {
  enum { INODE = 0x100 };
  sys(statx, AT_FDCWD, host.executable, 0, INODE, &own_executable);
}

HIDDEN _Noreturn void pnacl_main(word *initial_stack) {
  read_initial_stack(initial_stack);
  set_tls(tls_handle(threads->tls + TLS_WORDS));
  set_resource_limits();
  open_standard_streams();
  create_sandbox();
  catch_signals();
  check_cpu();
  identify_executable();
  open_grants();
  choose_environment();
  confine_process();
  run_main_thread();
}
