/* The host's functions, which the library knows by pointers from PNACL_HOST_FUNCTIONS up. Its imports come first. */

enum { MOST_CALLBACKS = 1 << 24, MOST_NESTING = 10000 };

static void release_function(const pnacl_function *f) {
  if (f->release) f->release(f->user);
}

static void drop_callback(struct callback *callback) {
  if (!callback || ADD(callback->users, -1)) return;
  release_function(&callback->function);
  free(callback);
}

/* Freed entries are used in rotation, and only once there are many, so that a stale pointer is likely to trap. */
static error_t add_callback(struct instance *in, const pnacl_function *f, uint32_t *pointer) {
  enum { QUARANTINE = 1024 };
  LOCK(&in->callbacks_mutex);
  uint32_t index = in->callback_count;
  if (in->freed_callbacks > QUARANTINE + index / 4) {
    do index = in->next_callback = (in->next_callback + 1) % in->callback_count;
    while (in->callbacks[index]);
  } else if (index == MOST_CALLBACKS) {
    return error_of(PNACL_ERROR_NO_MEMORY, "the instance has %d callbacks: free those that it no longer needs", MOST_CALLBACKS);
  } else if (index == in->callback_room) {
    struct callback **more = realloc(in->callbacks, (2 * index + 8) * sizeof *more);
    if (!more) return no_host_memory();
    in->callbacks = more, in->callback_room = 2 * index + 8;
  }
  if (!(in->callbacks[index] = malloc(sizeof **in->callbacks))) return no_host_memory();
  *in->callbacks[index] = (struct callback){*f, 1};
  index == in->callback_count ? in->callback_count++ : in->freed_callbacks--;
  return *pointer = PNACL_HOST_FUNCTIONS + index, NULL;
}

static error_t new_callback(pnacl_sandbox sandbox, const pnacl_function *f, pnacl_ptr *result) {
  uint32_t pointer;
  HOLD(in, sandbox.id);
  if (!f->run) return error_of(PNACL_ERROR_MISUSE, "a callback must not be null");
  error_t error = add_callback(in, f, &pointer);
  if (!error) *result = pnacl_slot_ptr(sandbox, pointer);
  return error;
}

const pnacl_error *pnacl_new_callback(pnacl_sandbox sandbox, const pnacl_function *f, pnacl_ptr *result) {
  *result = pnacl_null();
  error_t error = new_callback(sandbox, f, result);
  if (error) release_function(f);
  return error;
}

/* Give the result to drop_callback. */
static struct callback *find_callback(struct instance *in, uint32_t pointer, bool removes) {
  LOCK(&in->callbacks_mutex);
  uint32_t index = pointer - PNACL_HOST_FUNCTIONS;
  struct callback *callback = index < in->callback_count ? in->callbacks[index] : NULL;
  if (!callback || (removes && index < in->library->import_count)) return NULL;
  if (removes)
    in->callbacks[index] = NULL, in->freed_callbacks++;
  else
    ADD(callback->users, 1);
  return callback;
}

static error_t take_callback(pnacl_ptr p, struct callback **callback) {
  HOLD(in, p.owner);
  if ((*callback = find_callback(in, p.address, true))) return NULL;
  return error_of(PNACL_ERROR_BAD_POINTER, "bad pointer: %#x is no callback, or was freed", p.address);
}

static unsigned parameter_count(uint64_t signature) { return signature >> 3 ? (64 - __builtin_clzll(signature >> 3) + 2) / 3 : 0; }

/* The ABI's rule for indirect calls: a call may pass more arguments, and ignore the result. */
static bool serves(uint64_t own, uint64_t call) {
  uint64_t parameters = (1ull << 3 * parameter_count(own)) - 1;
  return (call >> 3 & parameters) == own >> 3 && (!(call & 7) || (call & 7) == (own & 7));
}

static error_t run_callback(struct thread *t, const pnacl_function *f, uint32_t slots) {
  struct caller *me = current;
  uint64_t arguments[PNACL_MAX_PARAMETERS], result = 0;
  /* A library that recurses through the host must not use up the host's stack. */
  if (me->nesting == MOST_NESTING || (uintptr_t)&result - me->stack_bottom < me->stack_margin)
    return error_of(PNACL_ERROR_CALLBACK, "stack overflow: callbacks are nested %u deep", me->nesting);
  error_t error = copy_from(t->in, slots, arguments, 8 * MIN(parameter_count(f->signature), PNACL_MAX_PARAMETERS));
  if (error) return error;
  bool was_unwinding = t->is_unwinding;
  me->nesting++, t->is_unwinding = false;
  error = f->run(f, (pnacl_sandbox){t->in->id}, arguments, &result);
  if (error && error->code == PNACL_ERROR_UNWINDING && t->is_unwinding) error = NULL;
  me->nesting--, t->is_unwinding = was_unwinding;
  return error ? error : copy_to(t->in, slots, &result, sizeof result);
}

static error_t serve_host_call(struct thread *t) {
  struct pnacl_frame frame;
  uint32_t address = PEEK(t->channel->address);
  error_t error = copy_from(t->in, address, &frame, sizeof frame);
  if (error) return error;
  struct callback *callback = find_callback(t->in, frame.function, false);
  if (!callback) return pnacl_fail("call through a pointer that is not a function, or to a callback that was freed");
  if (serves(callback->function.signature, frame.signature))
    error = run_callback(t, &callback->function, address + sizeof frame);
  else
    error = pnacl_fail("call with a signature that does not match the callback's");
  drop_callback(callback);
  return error;
}
