/* The backtrace of a failed instance, as text for its host. */

static void prepare_walk(struct walk *w, const struct thread *thread) {
  w->code = &thread->instance->module->code, w->work = 0;
  w->stack_bottom = ((word)thread & -NATIVE_STACK) + NATIVE_GUARD, w->stack_size = (word)thread - w->stack_bottom;
}

static void prepare_own_walk(struct walk *w) { prepare_walk(w, this_thread()); }

static struct blame *own_blame(void) { return &this_thread()->blame; }

/* A line that does not fit whole is left out, with all that follow. */
static void write_places(struct pnacl_instance *in, const uint32_t *places, uint32_t count) {
  struct text text = TEXT(in->shared->backtrace);
  struct pnacl_source source;
  for (uint32_t i = 0; i < count; i++)
    for (int depth = 0, inlined = 1; inlined && (inlined = describe(&in->module->code, places[i], depth, &source)) >= 0; depth++) {
      char *line = text.at;
      put_source(&text, &source), put(&text, "\n");
      if (text.at == text.last) return (void)(*line = 0);
    }
}

static void write_backtrace(const struct thread *thread, struct walk *w) {
  uint32_t places[64];
  prepare_walk(w, thread);
  write_places(thread->instance, places, walk_stack(w, places, COUNT(places)));
}
