/* The runtime as a process of its own, with one instance. It is a host like any other, which passes each
 * channel's commands and events through shared memory. */

enum { SERVER_STACK = 128 << 10 };

static struct pnacl_instance *served;
static bool reads_requests;

static _Noreturn void quit(const char *why) {
  struct iovec parts[] = {{"pnacl: error: ", 14}, {(void *)why, why ? length_of(why) : 0}, {"\n", 1}};
  if (why) sys(writev, 2, parts, COUNT(parts));
  for (;;) sys(exit_group, why ? STATUS_RUNTIME : 0);
}

static _Noreturn void serve_channel(uint32_t number) {
  enum { SPINS = 10000 }; /* the next command often comes sooner than a thread could sleep and wake */
  char signal_stack[SERVER_STACK / 2];
  uint32_t *turn = &served->shared->channels[number].turn;
  sys(sigaltstack, &((struct signal_stack){signal_stack, 0, sizeof signal_stack}));
  for (int id = sys(gettid, 0);;) {
    for (int i = 0; __atomic_load_n(turn, __ATOMIC_ACQUIRE) != 1; i += i < SPINS)
      if (i == SPINS) sys(futex, turn, FUTEX_WAIT, 0, NULL);
    enter(served, number, id);
    bool is_deaf = !reads_requests; /* it failed in being set up */
    __atomic_store_n(turn, 0, __ATOMIC_SEQ_CST);
    sys(futex, turn, FUTEX_WAKE, 1);
    if (is_deaf) quit(NULL);
  }
}

static void run_channel(void *stack) { serve_channel(*(uint32_t *)stack); }

/* On a 32-bit ISA, code finds its block by the thread pointer. So each channel has one thread of the server for good. */
static word tls_for(uint32_t number) {
  struct thread *thread = served->threads[number] ?: provide_stack(served, number);
  if (!thread) record_failure(served, PNACL_REFUSED, 0, no_stack, false), quit(NULL);
  return tls_handle((word *)&thread->block.registers);
}

static void start_server_thread(thread_entry *entry, uint32_t argument, word tls) {
  long mapping = host_map(0, SERVER_STACK + PAGE, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
  if (failed(mapping)) quit("there is no memory for another thread");
  uint32_t *top = (uint32_t *)(mapping + SERVER_STACK);
  *top = argument;
  if (pnacl_clone(CLONE_AS_THREAD, top, (int *)top + 1, tls, entry) < 0) quit("cannot start another thread");
}

/* The end of the pipe means that the host has gone. */
static void read_requests(void *stack) {
  (void)stack;
  for (uint32_t request;;) {
    long length = sys(read, PNACL_SERVER_PIPE, &request, sizeof request);
    if (length == -EINTR) continue;
    if (length != sizeof request || request >= THREADS) quit(NULL);
    if (request != PNACL_SERVER_STOP) {
      start_server_thread(run_channel, request, tls_for(request));
      continue;
    }
    while (stop(served)) sys(clock_nanosleep, 1, 0, &(struct pnacl_time){.nanoseconds = 200000});
    __atomic_store_n(&served->shared->stopped, 1, __ATOMIC_SEQ_CST);
    sys(futex, &served->shared->stopped, FUTEX_WAKE, INT32_MAX);
  }
}

/* Landlock binds only the threads that start after it. */
static void confine_server(void) {
  confine_process();
  reads_requests = true;
  start_server_thread(read_requests, 0, tls_for(0));
}

static void *map_shared(word offset, word size) {
  long mapping = host_map(0, size, PROT_READ | PROT_WRITE, MAP_SHARED, PNACL_SERVER_FILE, offset);
  if (failed(mapping)) quit("this is the server of a sandboxed library, and only its host can start it");
  return (void *)mapping;
}

HIDDEN _Noreturn void pnacl_main(word *initial_stack) {
  word shared_size = round_up(sizeof(struct pnacl_shared), PAGE);
  pnacl_open(find_auxiliary_vector(initial_stack));
  set_resource_limits();
  host_block_signals(0);

  /* First, so that on a 32-bit ISA nothing else lies in the sandbox. */
  struct pnacl_instance *in = served = reserve_addresses();
  if (!in) quit("cannot reserve the sandbox's addresses: lift the limit on virtual memory (ulimit -v)");
  struct pnacl_shared *shared = map_shared(MEMORY_SIZE, shared_size);
  char *rest = map_shared(MEMORY_SIZE + shared_size, shared->module_size + shared->settings_size);
  struct pnacl_module_image *module;
  const char *error = shared->settings_size > LARGEST_SETTINGS ? settings_too_large : load(rest, shared->module_size, &module);
  if (error) {
    in->shared = shared;
    record_failure(in, PNACL_REFUSED, 0, (const char *[]){error, NULL}, false);
    quit(NULL);
  }
  furnish(in, module, shared, rest + shared->module_size, shared->settings_size);
  in->memory_file = PNACL_SERVER_FILE;
  for (uint32_t number = THREADS; number < PNACL_CHANNELS; number++) shared->channels[number].claimed = 1;
  word image_end = round_up((word)module->code.program + module->size, PAGE);
  if (!IS_64_BIT) sys(munmap, image_end, FIXED_ADDRESS + LARGEST_IMAGE + PAGE - image_end); /* native stacks need the room */
  set_tls(tls_for(0));
  serve_channel(0);
}
