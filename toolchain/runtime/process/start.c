/* From the kernel's hand-over to the program's _start. */

static bool reserve_sandbox(void) {
  /* Only the image, the stack and the vDSO are mapped so far. Under ulimit -s unlimited a 32-bit
   * kernel puts the vDSO here; we can do without it. */
  enum { MARGIN = 1 << 20 };
  if ((word)self->arguments < PNACL_RESERVE + MARGIN) return false;
  if (host.vdso < PNACL_RESERVE + MARGIN) host.vdso = 0;
  /* A 32-bit image has its header here, as a placeholder. With a 64-bit one, qemu itself could be here. */
  int placement = IS_64_BIT ? MAP_FIXED_NOREPLACE : MAP_FIXED;
  return host_map(DATA_START, PNACL_RESERVE - DATA_START, PROT_NONE, ANONYMOUS | placement, -1, 0) == DATA_START;
}

HIDDEN _Noreturn void pnacl_main(word *initial_stack) {
  self->program = code.program = &pnacl_image, self->pages = pages;
  self->arguments = (char **)initial_stack + 1, self->variables = self->arguments + initial_stack[0] + 1;
  read_auxiliary_vector(find_auxiliary_vector(initial_stack));
  set_tls(tls_handle((word *)&threads->block.registers));
  set_resource_limits();
  open_standard_streams();
  if (!reserve_sandbox()) REFUSE("cannot reserve the sandbox's addresses: lift the limit on virtual memory (ulimit -v)");
  fill_sandbox();
  catch_signals();
  check_cpu();
  identify_executable(host.executable);
  map_lines();
  open_grants();
  prepare_sampling();
  keep_sanitizer_options();
  choose_environment();
  confine_process();
  run_main_thread();
}
