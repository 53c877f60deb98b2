/* A mutex costs more than the rest of an empty call. So a caller that makes many calls in a row keeps its
 * thread of the library, and its next calls only set `inside` and look at `kept`, without a fence. Whoever wants the
 * thread back clears `kept`, has the kernel put that fence in every thread of the host, and then looks at `inside`. */

static bool can_fence_others(void) {
  static int state;
  if (!LOAD(state)) STORE(state, syscall(NR_membarrier, (long)MEMBARRIER_REGISTER_PRIVATE_EXPEDITED, 0L, 0L) ? -1 : 1);
  return LOAD(state) > 0;
}

/* The instance's mutex is held. Returns whether the thread is free now. */
static bool reclaim(struct thread *t) {
  if (!t->is_kept) return !t->owner;
  struct caller *keeper = t->owner;
  SWAP_IF(keeper->kept, t, NULL);
  /* If a filter of system calls has come to forbid the fence, time serves: no CPU holds a store back for so long. */
  if (keeper != current && syscall(NR_membarrier, (long)MEMBARRIER_PRIVATE_EXPEDITED, 0L, 0L)) usleep(10000);
  if (LOAD(keeper->inside) == t) return false;
  t->in->revocations += keeper != current;
  t->is_kept = false, t->owner = NULL;
  return true;
}

/* Returns whether no call is under way. */
static bool reclaim_all(struct instance *in) {
  LOCK(&in->mutex);
  bool is_idle = true;
  for (struct thread *t = in->threads; t; t = t->next) is_idle &= t->is_worker ? t->owner != current : reclaim(t);
  return is_idle;
}

/* The instance's mutex is held. Between calls nothing is on the thread's stack, so one frame serves them all.
 * If the library takes that page away, the runtime fails the instance when the host touches it. */
static bool keep(struct thread *t, struct caller *me) {
  enum { FRAME = sizeof(struct pnacl_frame) + 8 * PNACL_MAX_PARAMETERS };
  struct instance *in = t->in;
  uint32_t address = (t->channel->stack_pointer - FRAME) & -16;
  if (in->is_closing || in->time_limit || has_failed(in) || t->first_command || address > PNACL_MEMORY_SIZE - FRAME) return false;
  me->shortcut = (struct shortcut){in->id, in->library, in->exports + PNACL_FIRST_EXPORT, t->channel,
                                   (void *)(in->placement.memory + address), address, t->number, in->placement.instance};
  t->is_kept = true, me->streak = 0;
  STORE(me->kept, t);
  return true;
}
