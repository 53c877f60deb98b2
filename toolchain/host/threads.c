/* Which thread of the library runs a call. A call from a callback runs on the thread that called back, as
 * in C. Any other takes a free thread under the instance's mutex, or has the library make one. */

/* The instance's mutex is held for this and the next two. */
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

/* It goes last, since the first thread has the largest stack. */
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
  if (!may_keep || me->streak >> MIN(in->revocations, 10) < STREAK || !keep(t, me)) t->owner = NULL;
  return !in->has_expired;
}
