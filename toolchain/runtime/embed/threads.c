/* Threads. Each is a coroutine of whichever thread of the host enters it: it runs one command, or part
 * of one, and switches back with an event. */

enum { BOOTSTRAP_STACK = MEMORY_SIZE - STACK_SIZE, BOOTSTRAP_TOP = BOOTSTRAP_STACK + PAGE };

static void set_up_instance(void);
static int service_thread_exit(address clear_word);

static inline __attribute__((always_inline)) void yield(struct thread *thread, uint32_t event) {
  thread->channel->event = event;
  thread->channel->stack_pointer = thread->block.registers.stack_pointer;
  thread->channel->stack_limit = thread->block.registers.stack_limit;
  switch_to(&thread->guest, &thread->host);
}

/* The stack pointer is the library's to check, and any value of it is confined. */
static inline __attribute__((always_inline)) void call_frame(struct thread *thread, address frame) {
  address caller = thread->block.registers.stack_pointer;
  thread->block.registers.stack_pointer = frame & -16;
  const struct program *program = thread->instance->core.program;
  pnacl_enter((int32_t)frame, in_image(program, program->call));
  thread->block.registers.stack_pointer = caller;
}

/* Calls one of the exports that every library has. They take no argument. */
static uint64_t call_export(struct thread *thread, uint32_t index, uint64_t signature) {
  struct { uint32_t function, unused; uint64_t signature, result; } frame = {.signature = signature};
  address at = (thread->block.registers.stack_pointer - sizeof frame) & -16;
  if (copy_in(&frame.function, self->program->exports + 4 * index, 4) < 0 || copy_out(at, &frame, sizeof frame) < 0)
    trap(TRAP_STACK_OVERFLOW, NULL);
  call_frame(thread, at);
  copy_in(&frame, at, sizeof frame);
  return frame.result;
}

/* A longjmp or an exception has left a call, and there is no caller in the library to take it. */
static _Noreturn void finish_unwinding(struct thread *thread) {
  call_export(thread, PNACL_EXPORT_UNWOUND, PNACL_VOID);
  trap(TRAP_LONGJMP, NULL);
}

/* Suspends the thread until the host has an answer. Meanwhile the host may call the library. */
static int ask_host(uint32_t event, address at, uint32_t size, int value) {
  struct thread *thread = this_thread();
  struct pnacl_channel *channel = thread->channel;
  bool may_unwind = event == PNACL_HOST_CALL;
  uint32_t unwinding = thread->block.registers.unwinding;
  channel->address = at, channel->size = size, channel->value = value;
  for (;;) {
    yield(thread, event);
    if (thread->instance->shared->failure) leave_failed();
    if (channel->command != PNACL_CALL) break;
    thread->block.registers.unwinding = 0;
    call_frame(thread, channel->address);
    event = thread->block.registers.unwinding ? PNACL_UNWINDING : PNACL_RETURNED;
    if (event == PNACL_UNWINDING && !may_unwind) finish_unwinding(thread);
    if (event == PNACL_UNWINDING) unwinding = thread->block.registers.unwinding;
  }
  thread->block.registers.unwinding = unwinding;
  return channel->value;
}

static int service_call_host(address frame) { return ask_host(PNACL_HOST_CALL, frame, 0, 0); }

static void add_caller(struct thread *thread) {
  HOLD(&thread->instance->bootstrap_mutex);
  thread->block.registers = (struct registers){.stack_pointer = BOOTSTRAP_TOP, .stack_limit = BOOTSTRAP_STACK};
  uint64_t stack = call_export(thread, PNACL_EXPORT_ADD_CALLER, PNACL_I64);
  thread->block.registers.stack_pointer = (address)stack & -16;
  thread->block.registers.stack_limit = stack >> 32;
}

static __attribute__((noinline)) void begin_thread(struct thread *thread, uint32_t command) {
  if (command == PNACL_START) {
    set_up_instance();
    thread->block.registers = (struct registers){.stack_pointer = MEMORY_SIZE, .stack_limit = BOOTSTRAP_TOP};
    pnacl_enter(0, in_image(self->program, self->program->start));
  } else if (command == PNACL_ADD_CALLER) {
    add_caller(thread);
  } else if (command == PNACL_RUN_THREAD) {
    pnacl_enter((int32_t)thread->argument, in_image(self->program, self->program->thread_main));
    service_thread_exit(0);
  } else {
    REFUSE("the host gave a command out of turn");
  }
}

/* DWARF for the address of a field of this thread's record, whose distance from the stack's last byte is an operand. */
#define FIELD_IN_DWARF(n) "0x70 + %c0, 0, 0x0c, 0xff, 0xff, 0x7f, 0, 0x21, 0x0a, %c" #n " & 255, %c" #n " >> 8, 0x1c"
#define DISTANCE(field) "i"(sizeof(struct thread) - 1 - offsetof(struct thread, field))

/* It makes no call across a switch, so a plain call keeps the CPU's prediction of returns in step.
 * To a debugger its caller is the host, on another stack. gdb allows that only in a function of this name. */
HIDDEN _Noreturn void obey_commands(void) __asm__("__morestack");
HIDDEN _Noreturn void obey_commands(void) {
#if IS_64_BIT
  __asm__ volatile(".cfi_escape 0x0f, 13, " FIELD_IN_DWARF(3) ", 0x06\n"
                   ".cfi_escape 0x10, %c1, 12, " FIELD_IN_DWARF(4) "\n"
                   ".cfi_escape 0x10, %c2, 12, " FIELD_IN_DWARF(5)
                   : : "i"(DWARF_SP), "i"(DWARF_FP), "i"(DWARF_RETURN), DISTANCE(host.sp), DISTANCE(host.fp), DISTANCE(host.pc));
#endif
  for (struct thread *thread = this_thread();; yield(thread, PNACL_RETURNED)) {
    if (thread->channel->command == PNACL_CALL)
      call_frame(thread, thread->channel->address);
    else
      begin_thread(thread, thread->channel->command);
    if (thread->block.registers.unwinding) finish_unwinding(thread);
  }
}

/* A place from which a function starts, on an empty stack. */
static struct place fresh_place(const struct thread *thread, void (*function)(void)) {
  return (struct place){(word)function, (word)thread - 16 - RETURN_ADDRESS_SIZE, 0};
}

static void reset_thread(struct thread *thread, struct pnacl_instance *in, uint32_t channel) {
  long mapping = thread->mapping;
  memset(thread, 0, sizeof *thread);
  thread->mapping = mapping, thread->instance = in, thread->channel = in->shared->channels + channel;
  thread->block.pages = in->shared->pages, thread->block.trap = trap, thread->block.base = in->base;
  thread->guest = fresh_place(thread, obey_commands);
}

/* The stack stays with the channel when its thread ends. */
static __attribute__((noinline)) struct thread *provide_stack(struct pnacl_instance *in, uint32_t channel) {
  long mapping = host_map(0, 2 * NATIVE_STACK, PROT_NONE, ANONYMOUS, -1, 0);
  word stack = round_up(mapping, NATIVE_STACK);
  if (failed(mapping)) return NULL;
  if (sys(mprotect, stack + NATIVE_GUARD, NATIVE_STACK - NATIVE_GUARD, PROT_READ | PROT_WRITE) < 0)
    return sys(munmap, mapping, 2 * NATIVE_STACK), NULL;
  struct thread *thread = thread_on(stack);
  thread->mapping = mapping;
  reset_thread(thread, in, channel);
  *is_stack(stack) = true;
  __atomic_store_n(&in->threads[channel], thread, __ATOMIC_SEQ_CST);
  __atomic_fetch_max(&in->stack_count, channel + 1, __ATOMIC_SEQ_CST);
  return thread;
}

static __attribute__((noinline)) long blocking_call(word a, word b, word c, word d, word e, word f, word number) {
  struct thread *thread = this_thread();
  address inbox = thread->inbox;
  thread->waiting = true;
  long result = pnacl_syscall(a, b, c, d, e, f, number, inbox ? native(inbox + offsetof(struct pnacl_inbox, alert)) : &never);
  thread->waiting = false;
  return result;
}

/* A native stack is charged as a nexe's smallest is. */
enum { THREAD_CHARGE = 1 << 20 };

static void release_idle_stacks(void) {}

static void discharge(struct thread *thread) {
  HOLD(&self->memory_mutex);
  thread->charged = false;
  self->memory_charged -= THREAD_CHARGE;
}

static int service_thread_create(address stack_top, address stack_limit, address thread_pointer, address argument) {
  struct pnacl_instance *in = this_thread()->instance;
  uint32_t number = 1;
  stack_top &= -16;
  if (stack_limit > stack_top || stack_top > MEMORY_SIZE) return -EINVAL;
  {
    HOLD(&self->memory_mutex);
    if (!within_limit(THREAD_CHARGE)) return -EAGAIN;
    while (__atomic_exchange_n(&in->shared->channels[number].claimed, 1, __ATOMIC_SEQ_CST))
      if (++number == THREADS) return -EAGAIN;
    if (!in->threads[number] && !provide_stack(in, number)) return in->shared->channels[number].claimed = 0, -EAGAIN;
    self->memory_charged += THREAD_CHARGE;
  }
  struct thread *thread = in->threads[number];
  thread->block.registers = (struct registers){stack_top, stack_limit, thread_pointer, 0};
  thread->argument = argument;
  thread->charged = true;
  if (ask_host(PNACL_NEW_THREAD, 0, 0, number) == 0) return 0;
  discharge(thread);
  __atomic_store_n(&thread->channel->claimed, 0, __ATOMIC_SEQ_CST);
  return -EAGAIN;
}

/* The kernel's ID would not do, since the host's threads take turns at the library's. These lie above the
 * kernel's, from a random start, so that no other instance or process is likely to have the same. */
static uint32_t last_thread_id;

static int service_thread_id(void) {
  struct thread *thread = this_thread();
  if (!thread->own_id) thread->own_id = KERNEL_THREAD_IDS + __atomic_add_fetch(&last_thread_id, 1, __ATOMIC_RELAXED) % (1 << 29);
  return thread->own_id;
}

static int service_thread_exit(address clear_word) {
  struct thread *thread = this_thread();
  struct place dead;
  if (!thread->charged) REFUSE("the library ended a thread that is the host's, as by pthread_exit");
  thread->inbox = 0, thread->own_id = 0, thread->blame.count = 0;
  discharge(thread);
  announce_exit(clear_word);
  thread->guest = fresh_place(thread, obey_commands);
  thread->channel->event = PNACL_THREAD_ENDED;
  switch_to(&dead, &thread->host);
  __builtin_unreachable();
}
