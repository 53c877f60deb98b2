/* Running a thread's command, and serving its events until that is done. */

static void destroy(struct instance *);
static error_t run(struct thread *, uint32_t command);

static uint32_t enter(struct thread *t, uint32_t command) {
  struct instance *in = t->in;
  t->channel->command = command;
  if (in->server) return enter_server(in->server, t->channel, t->number);
  runtime->enter(in->placement.instance, t->number, current->id);
  return t->channel->event;
}

static void *run_worker(void *thread) {
  struct thread *t = thread;
  struct instance *in = t->in;
  error_t error = prepare_for(in);
  if (error) {
    stop_instance(in, error->code, error->message);
  } else {
    {
      LOCK(&in->mutex);
      t->owner = current;
    }
    run(t, PNACL_RUN_THREAD); /* the instance remembers a failure */
  }
  bool must_destroy = t->must_destroy;
  remove_thread(t);
  drop(in);
  if (must_destroy) destroy(in);
  return NULL;
}

static error_t start_worker(struct instance *in, uint32_t number) {
  struct thread *t;
  pthread_t worker;
  if (number >= PNACL_CHANNELS) return error_of(PNACL_ERROR_REFUSED, "the runtime named a thread that cannot exist");
  {
    LOCK(&in->mutex);
    if (!(t = add_thread(in, number, NULL, true))) return no_host_memory();
  }
  ADD(in->users, 1);
  int error = start_thread(&worker, WORKER_STACK, run_worker, t);
  if (!error) return pthread_detach(worker), NULL;
  remove_thread(t);
  drop(in);
  return system_error("start a thread for the library", error);
}

/* It runs at the instance's first event, since a constructor may call the host, and that the library. */
static error_t read_exports(struct instance *in) {
  size_t size = 4 * ((size_t)PNACL_FIRST_EXPORT + in->library->export_count);
  if (!(in->exports = calloc(1, size))) return no_host_memory();
  return copy_from(in, PEEK(in->placement.shared->exports), in->exports, size);
}

static error_t serve(struct thread *t, uint32_t event, int32_t *result) {
  if (event == PNACL_HOST_CALL) return serve_host_call(t);
  if (event == PNACL_READ || event == PNACL_WRITE) return serve_stream(t, event == PNACL_WRITE, result);
  if (event == PNACL_NEW_THREAD) return start_worker(t->in, PEEK(t->channel->value));
  return error_of(PNACL_ERROR_REFUSED, "the runtime sent the unknown event %u", event);
}

static error_t serve_events(struct thread *t, uint32_t event) {
  struct instance *in = t->in;
  for (; event != PNACL_FAILED; event = enter(t, PNACL_RESUME)) {
    int32_t result = 0;
    error_t error = in->exports ? NULL : read_exports(in);
    if (!error && (event == PNACL_RETURNED || event == PNACL_THREAD_ENDED)) return NULL;
    if (!error && event == PNACL_UNWINDING) {
      t->is_unwinding = true;
      return error_of(PNACL_ERROR_UNWINDING, "the library is unwinding through this callback");
    }
    if (!error) error = serve(t, event, &result);
    /* The thread is resumed even so, to say where it was. */
    if (error) stop_instance(in, event == PNACL_HOST_CALL ? PNACL_ERROR_CALLBACK : error->code == PNACL_ERROR_CALLBACK ? error->code : PNACL_ERROR_REFUSED, error->message);
    t->channel->value = result;
  }
  return failure_of(in, false);
}

static error_t run(struct thread *t, uint32_t command) { return serve_events(t, enter(t, command)); }
