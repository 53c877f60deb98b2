/* Threads. Each has a native stack outside the sandbox, for return addresses and spills.
 * From low to high, its mapping holds a guard, that stack, and a stack for signals. */

enum { SIGNAL_STACK = 64 << 10 };

static struct thread {
  volatile int id; /* not 0 while the stack is in use; the kernel clears it */
  volatile bool ending; /* and so, to the program, gone already */
  char *mapping;
  word stack_size;
  address argument;
  volatile address inbox, alerts; /* see signals.c */
  struct blame blame;
  int timer; /* see sampling.c */
  uint32_t sampled_until;
  struct thread_block block;      /* the thread pointer points at its registers */
} threads[1 + PNACL_MAX_THREADS]; /* the main thread is the first */

static struct thread *this_thread(void) { return (struct thread *)(get_tls() - offsetof(struct thread, block.registers)); }

static void start_sampling(struct thread *);
static void hold_samples(bool hold);

static long blocking_call(word a, word b, word c, word d, word e, word f, word number) {
  address inbox = this_thread()->inbox;
  if (self->is_sampled) hold_samples(true);
  long result = pnacl_syscall(a, b, c, d, e, f, number, inbox ? native(inbox + offsetof(struct pnacl_inbox, alert)) : &never);
  if (self->is_sampled) hold_samples(false);
  return result;
}

static word guard_size(void) { return round_up(STACK_GUARD(pnacl_image.frame_limit), host.page_size); }

static char *stack_bottom(const struct thread *thread) { return thread->mapping + guard_size(); }

static word mapping_size(const struct thread *thread) { return guard_size() + thread->stack_size + SIGNAL_STACK; }

/* The stack stays with the slot when its thread ends, and serves the next one if it fits. */
static bool provide_stack(struct thread *thread, word size) {
  if (thread->mapping && thread->stack_size == size) return true;
  if (thread->mapping) sys(munmap, thread->mapping, mapping_size(thread));
  thread->mapping = NULL;
  thread->stack_size = size;
  long mapping = host_map(0, mapping_size(thread), PROT_NONE, ANONYMOUS, -1, 0);
  if (failed(mapping)) return false;
  if ((word)mapping < PNACL_RESERVE ||
      sys(mprotect, mapping + guard_size(), size + SIGNAL_STACK, PROT_READ | PROT_WRITE) < 0) {
    sys(munmap, mapping, mapping_size(thread));
    return false;
  }
  thread->mapping = (char *)mapping;
  return true;
}

static void release_idle_stacks(void) {
  for (struct thread *thread = threads + 1; thread < threads + COUNT(threads); thread++) {
    if (!thread->mapping || (thread->id && !thread->ending)) continue;
    while (thread->id) sys(sched_yield, 0);
    sys(munmap, thread->mapping, mapping_size(thread));
    thread->mapping = NULL;
    self->memory_charged -= thread->stack_size;
  }
}

/* The stack pointer that a thread starts with. It points at the thread's record. A debugger searches for the
 * two words after that, to find thread-locals. */
static void *first_frame(struct thread *thread) {
  void **top = (void **)(stack_bottom(thread) + thread->stack_size - STACK_TOP_SIZE);
  top[0] = thread, top[1] = &thread->block.registers, top[2] = (void *)~(word)top;
  return top;
}

static int service_thread_exit(address clear_word) {
  if (self->is_sampled) sys(timer_delete, this_thread()->timer);
  this_thread()->inbox = 0;
  this_thread()->ending = true;
  announce_exit(clear_word);
  for (;;) sys(exit, 0);
}

static void run_thread(void *stack) {
  struct thread *thread = *(struct thread **)stack;
  sys(sigaltstack, &((struct signal_stack){stack_bottom(thread) + thread->stack_size, 0, SIGNAL_STACK}));
  thread->block.services = services, thread->block.pages = pages, thread->block.trap = trap;
  if (self->is_sampled) start_sampling(thread);
  if (thread == threads) {
    pnacl_enter(0, in_image(&pnacl_image, pnacl_image.start));
    leave(0);
  }
  pnacl_enter((int32_t)thread->argument, in_image(&pnacl_image, pnacl_image.thread_main));
  service_thread_exit(0);
}

static _Noreturn void run_main_thread(void) {
  if (!provide_stack(threads, LARGEST_NATIVE_STACK))
    REFUSE("cannot make the native stack: lift the limit on virtual memory (ulimit -v)");
  threads->block.registers = (struct registers){.stack_pointer = MEMORY_SIZE, .stack_limit = MEMORY_SIZE - STACK_SIZE};
  pnacl_switch_stack(first_frame(threads), run_thread);
}

/* Native frames are larger than portable ones, and the sandbox's stack should run out first.
 * But a 32-bit ISA may have only 2 GiB for all native stacks. */
static word native_stack_size(const struct thread *thread, uint32_t portable) {
  enum { ROOMY_THREADS = 64 };
  if (portable >= LARGEST_NATIVE_STACK) return round_up(portable, 1 << 20);
  if (!IS_64_BIT && thread > threads + ROOMY_THREADS) return round_up(portable + 1, 512 << 10);
  return portable < LARGEST_NATIVE_STACK / 8 ? round_up(4 * portable + 1, 1 << 20) : LARGEST_NATIVE_STACK;
}

/* Gives a free slot that has a native stack, or null. The caller holds memory_mutex. */
static struct thread *prepare_slot(uint32_t portable_stack) {
  struct thread *thread = threads + 1;
  while (thread->id)
    if (++thread == threads + COUNT(threads)) return NULL;
  word size = native_stack_size(thread, portable_stack);
  if (!within_limit(size)) return NULL;
  if (thread->mapping) self->memory_charged -= thread->stack_size;
  if (!provide_stack(thread, size)) return NULL;
  self->memory_charged += size;
  return thread;
}

static int service_thread_create(address stack_top, address stack_limit, address thread_pointer, address argument) {
  stack_top &= -16;
  if (stack_limit > stack_top || stack_top > MEMORY_SIZE) return -EINVAL;
  HOLD(&self->memory_mutex);
  struct thread *thread = prepare_slot(stack_top - stack_limit);
  if (!thread) release_idle_stacks(), thread = prepare_slot(stack_top - stack_limit);
  if (!thread) return -EAGAIN;

  thread->block.registers = (struct registers){stack_top, stack_limit, thread_pointer, 0};
  thread->argument = argument;
  thread->ending = false, thread->blame.count = 0;
  word tls = tls_handle((word *)&thread->block.registers);
  return pnacl_clone(CLONE_AS_THREAD, first_frame(thread), &thread->id, tls, run_thread) < 0 ? -EAGAIN : 0;
}

static int service_thread_id(void) { return this_thread() == threads ? sys(getpid, 0) : this_thread()->id; }
