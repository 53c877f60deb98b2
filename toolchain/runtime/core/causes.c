/* Why a program is stopped. The words never hold an address, so they are the same on every ISA. */

static const char *cause_of(uint32_t reason) {
  switch (reason) {
  case TRAP_EXPLICIT: return "explicit trap";
  case TRAP_UNREACHABLE: return "unreachable code was reached";
  case TRAP_DIVIDE_BY_ZERO: return "integer division by zero";
  case TRAP_STACK_OVERFLOW: return "stack overflow";
  case TRAP_MEMORY: return "invalid memory access";
  case TRAP_MISALIGNED_ATOMIC: return "misaligned atomic access";
  case TRAP_NOT_A_FUNCTION: return "call through a pointer that is not a function";
  case TRAP_SIGNATURE: return "call with a signature that does not match the function's";
  case TRAP_LONGJMP: return "longjmp to a setjmp that is not live";
  }
  return "unknown reason";
}

static const char *cause_of_fault(int signal, bool is_in_stack_guard) {
  if (signal == SIGILL) return "an instruction that this CPU lacks";
  if (signal == SIGFPE) return cause_of(TRAP_DIVIDE_BY_ZERO);
  if (signal == SIGTRAP) return cause_of(TRAP_EXPLICIT);
  return cause_of(is_in_stack_guard ? TRAP_STACK_OVERFLOW : TRAP_MEMORY);
}

static bool is_fatal_signal(int signal) {
  bool survivable = (signal >= SIGCHLD && signal <= SIGURG) || signal == SIGWINCH;
  return signal >= 1 && signal <= SIGRTMAX && !survivable;
}
