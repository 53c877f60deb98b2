/* Which thread of the library runs a call. A call from a callback runs on the thread that called back, as
 * in C. Any other takes a free thread under the instance's mutex, or has the library make one.
 *
 * A mutex costs more than the rest of an empty call. So a caller that makes many calls in a row keeps its
 * thread, and its next calls only set `inside` and look at `kept`, without a fence. Whoever wants the thread
 * back clears `kept`, has the kernel put that fence in every thread of the host, and then looks at `inside`. */

static bool can_fence_others(void) {
  static int state;
  if (!LOAD(state)) STORE(state, syscall(NR_membarrier, (long)MEMBARRIER_REGISTER_PRIVATE_EXPEDITED, 0L, 0L) ? -1 : 1);
  return LOAD(state) > 0;
}

/* The instance's mutex is held for this and the next two. Returns whether the thread is free now. */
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

static struct thread *thread_in_use(struct instance *in, struct caller *me) {
  struct thread *t = in->threads;
  while (t && (t->owner != me || (t->is_kept && me->inside != t))) t = t->next;
  return t;
}

static struct thread *free_thread(struct instance *in, struct caller *me) {
  for (struct thread *t = in->threads; t; t = t->next)
    if ((!t->owner || t->owner == me) && !t->is_worker && reclaim(t)) return t;
  for (struct thread *t = in->threads; t; t = t->next)
    if (t->is_kept && PEEK(t->owner->inside) != t && reclaim(t)) return t;
  return NULL;
}

/* Likewise. It goes last, since the first thread has the largest stack. */
static struct thread *add_thread(struct instance *in, uint32_t number, struct caller *owner, bool is_worker) {
  struct thread *t = malloc(sizeof *t), **end = &in->threads;
  if (!t) return NULL;
  *t = (struct thread){.in = in, .channel = in->placement.shared->channels + number, .number = number, .owner = owner, .is_worker = is_worker};
  while (*end) end = &(*end)->next;
  return *end = t;
}

static void remove_thread(struct thread *t) {
  LOCK(&t->in->mutex);
  struct thread **link = &t->in->threads;
  while (*link != t) link = &(*link)->next;
  *link = t->next;
  STORE(t->channel->claimed, 0);
  free(t);
}

/* Returns whether no call is under way. */
static bool reclaim_all(struct instance *in) {
  LOCK(&in->mutex);
  bool is_idle = true;
  for (struct thread *t = in->threads; t; t = t->next) is_idle &= t->is_worker ? t->owner != current : reclaim(t);
  return is_idle;
}

struct lease {
  struct thread *thread;
  bool is_nested;
};

static error_t acquire(struct instance *in, bool is_closer, struct lease *lease) {
  error_t error = prepare_for(in);
  if (error) return error;
  struct caller *me = current;
  LOCK(&in->mutex);
  struct thread *t = thread_in_use(in, me);
  *lease = (struct lease){t, t != NULL};
  if (t) return NULL;
  if (in->is_closing && !is_closer) return closed();
  if (!(t = free_thread(in, me))) {
    struct pnacl_channel *channels = in->placement.shared->channels;
    uint32_t number = 0;
    while (!SWAP_IF(channels[number].claimed, 0, 1))
      if (++number == PNACL_CHANNELS) return error_of(PNACL_ERROR_NO_MEMORY, "the library has no thread left for another call at the same time");
    if (!(t = add_thread(in, number, NULL, false))) return STORE(channels[number].claimed, 0), no_host_memory();
    t->first_command = in->threads == t ? PNACL_START : PNACL_ADD_CALLER;
  }
  if (in->time_limit && (error = set_deadline(t, in->time_limit))) return error;
  t->owner = me, lease->thread = t;
  return NULL;
}

/* Returns whether the call was in time. A thread that is often taken back is kept more rarely. */
static bool release(struct thread *t) {
  enum { STREAK = 32 };
  struct instance *in = t->in;
  struct caller *me = current;
  me->streak = me->last_id == in->id ? me->streak + 1 : 0, me->last_id = in->id;
  bool may_keep = IS_64_BIT && me->streak >= STREAK && !in->server && !me->inside && can_fence_others();
  LOCK(&in->mutex);
  t->deadline = 0;
  if (may_keep && me->streak >> MIN(in->revocations, 10) >= STREAK && !in->is_closing && !in->time_limit && !t->first_command) {
    t->is_kept = true, me->kept_id = in->id, me->streak = 0;
    STORE(me->kept, t);
  } else {
    t->owner = NULL;
  }
  return !in->has_expired;
}
