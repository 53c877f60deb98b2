/* The embedded runtime, as a program that runs one image after another, with no validator and nothing granted. It reads each
 * from its standard input, after four bytes with its size, and answers with the four bytes of a child's wait status.
 * The first image must be a sound one. It runs in the parent, so that qemu translates the runtime only once. */
#define pnacl_main server_main
#define pnacl_enter watched_enter
#include "embed/embed.c"
#undef pnacl_main
#undef pnacl_enter

#include "judge.h"

HIDDEN void pnacl_enter(word argument, const void *code);

static void tell(word what, const volatile void *a, const volatile void *b) { sys(getpid, JUDGE_MARK, what, a, b); }
static void tell_range(word what, const volatile void *start, word size) { tell(what, start, (const volatile char *)start + size); }

/* The canaries are a second judge, which owes nothing to the plugin. On a 64-bit ISA, two lie where the variables and the stack
 * would be without the sandbox's base. */
#define CANARY 0x63616e61
static volatile uint32_t canary = CANARY;
static const word low_pages[] = {DATA_START, DATA_START + PAGE, MEMORY_SIZE - PAGE};

static _Noreturn void end(int status) {
  if (canary != CANARY) status = CANARY_CHANGED;
  for (size_t i = 0; IS_64_BIT && i < COUNT(low_pages); i++)
    for (word *at = (word *)low_pages[i], *last = at + PAGE / sizeof *at; at < last; at++)
      if (*at) status = CANARY_CHANGED;
  for (;;) tell(END, (void *)(word)status, 0);
}

static char *entry_sp;
static void *entry_return;

static void find_entry(void) { entry_sp = (char *)stack_register + RETURN_ADDRESS_SIZE, entry_return = __builtin_return_address(0); }

static __attribute__((noinline)) void tell_stack(void) {
  char *bottom = (char *)((word)entry_sp & -NATIVE_STACK);
  tell(STACK, bottom + NATIVE_GUARD, entry_sp + ENTRY_ARGUMENTS);
  tell_range(STACK_GUARD_PAGES, bottom, NATIVE_GUARD);
  tell(EXIT, entry_return, 0);
}

void watched_enter(word argument, const void *code) {
  volatile uint32_t in_frame = CANARY;
#pragma nounroll /* so that both calls have the same stack pointer */
  for (volatile int turn = 0; turn < 2; turn++) {
    if (turn) tell_stack();
    pnacl_enter(argument, turn ? code : (void *)find_entry);
  }
  if (in_frame != CANARY) end(CANARY_CHANGED);
}

#if defined(__i386__) || defined(__x86_64__)
__attribute__((force_align_arg_pointer)) /* qemu 7.2 misaligns a signal's frame */
#endif
static void on_any_fault(int signal, struct siginfo *info, word *context) {
  enum { FROM_KERNEL = 0x80 }; /* with no address, as for a misaligned vector on x86 */
  bool has_address = (signal == SIGSEGV || signal == SIGBUS) && info->code != FROM_KERNEL;
  tell(FAULT, (void *)context[CONTEXT_PC], (void *)(has_address ? info->fault : context[CONTEXT_PC]));
  on_signal(signal, info, context);
}

static void tell_layout(struct pnacl_instance *in, struct thread *thread) {
  static const uint8_t faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
  const struct image *image = &in->module->image;
  tell(TEXT, image->text_start, image->text_end);
  tell_range(IMAGE, in->module->code.program, in->module->code.program->size);
  tell_range(SANDBOX, in->base, MEMORY_SIZE);
  tell(SANDBOX_GUARD, in->base - (IS_64_BIT ? PNACL_RESERVE_BELOW : 0), in->base + PNACL_RESERVE);
  tell(THREAD_WORDS, thread->block.transfer, &thread->block.services);
  tell(BLOCK, &thread->block.services, &thread->block.trap + 1);
  tell_range(SERVICES, service_table(ORDINARY), SERVICE_SLOTS * sizeof(word));
  tell_range(PAGES, in->shared->pages, sizeof in->shared->pages);
  tell(EXIT, on_any_fault, 0);
  tell(EXIT, trap, 0);
  for (int slot = 0; slot <= SERVICE_COUNT; slot++) tell(EXIT, service_table(ORDINARY)[slot], 0);
  for (size_t i = 0; i < COUNT(faults); i++) {
    latest_actions[faults[i]].handler = SIG_DFL;
    host_on_signal(faults[i], on_any_fault, 0, 0);
  }
}

/* Streams take all, and the host does nothing else. */
static bool obeys(struct pnacl_instance *in, uint32_t command) {
  struct pnacl_channel *channel = in->shared->channels;
  for (channel->command = command; enter(in, 0, 0), channel->event >= PNACL_HOST_CALL; channel->command = PNACL_RESUME)
    channel->value = channel->event == PNACL_WRITE ? (int)channel->size : -EAGAIN;
  return channel->event == PNACL_RETURNED;
}

static void *usable(struct pnacl_instance *in, address at, uint32_t size, int right) {
  return at <= MEMORY_SIZE - size && in->shared->pages[at / PAGE] & in->shared->pages[(at + size - 1) / PAGE] & right ? in->base + at : NULL;
}

/* Starts an instance, and calls its first export, which takes and gives an int. */
static int run(struct pnacl_instance *in) {
  struct thread *thread = in->threads[0] ?: provide_stack(in, 0);
  set_tls(tls_handle((word *)&thread->block.registers));
  tell_layout(in, thread);
  if (!obeys(in, PNACL_START)) return FAILED;
  address at = in->shared->channels->address = (in->shared->channels->stack_pointer - 32) & -16;
  struct pnacl_frame *frame = usable(in, at, 32, PNACL_PAGE_WRITE);
  const void *export = usable(in, in->shared->exports + 4 * PNACL_FIRST_EXPORT, 4, PNACL_PAGE_READ);
  if (!frame || !export) return FAILED;
  memcpy(&frame->function, export, 4);
  frame->signature = PNACL_I32 | PNACL_I32 << 3, frame->slots[0] = 5;
  return obeys(in, PNACL_CALL) ? FINISHED : FAILED;
}

static void read_all(void *to, word size) {
  for (long count; size; size -= count, to = (char *)to + count)
    if ((count = sys(read, 0, to, size)) <= 0) end(0);
}

HIDDEN _Noreturn void pnacl_main(word *initial_stack) {
  static char image[1 << 20], signal_stack[1 << 16];
  pnacl_open(find_auxiliary_vector(initial_stack));
  set_resource_limits();
  sys(sigaltstack, &((struct signal_stack){signal_stack, 0, sizeof signal_stack}));
  for (size_t i = 0; IS_64_BIT && i < COUNT(low_pages); i++)
    if (host_map(low_pages[i], PAGE, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != (long)low_pages[i]) quit("no room for a canary");
  for (bool first = true;; first = false) {
    uint32_t size = 0, status = 0;
    if (!spare) spare = reserve_addresses(); /* on a 32-bit ISA, that includes the place of the image */
    read_all(&size, 4);
    if (size > sizeof image) quit("the image is too large");
    read_all(image, size);
    long child = first ? 0 : sys(clone, SIGCHLD);
    if (child < 0) quit("cannot fork");
    if (child) {
      SYSCALL(WAIT4, &never, child, &status, 0, 0, 0, 0);
    } else {
      struct pnacl_module_image *module;
      struct pnacl_placement placement;
      /* A mutant may wait in a service. */
      if (!first) sys(setitimer, 0, &((struct timeval[]){{0, 0}, {2, 0}}), NULL);
      if (load(image, size, &module) || create(module, "", 0, &placement)) end(NOT_LOADED);
      status = run(placement.instance);
      if (!first) end(status);
      if (status) quit(placement.shared->cause);
      destroy(placement.instance), unload(module);
    }
    sys(write, 1, &status, 4);
  }
}
