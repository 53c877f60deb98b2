/* Calls of the library, and the copies of their arguments: small ones on its stack, the rest on its heap. */

#define SIGNATURE(result, parameter) ((result) | (parameter) << 3)

enum { STACK_FOR_COPIES = 64 << 10, MOST_VARIADIC = 1024 };

struct copy {
  pnacl_value value;
  uint32_t address;
  bool is_allocated;
};

struct call {
  struct thread *thread;
  uint32_t top, bottom; /* of the stack that is left for copies */
  struct copy *copies;
  size_t copy_count;
};

/* The frame goes below the copies. */
static error_t call_frame(const struct call *call, uint32_t function, uint64_t signature, const uint64_t *arguments, size_t count, uint64_t *result) {
  struct thread *t = call->thread;
  size_t size = sizeof(struct pnacl_frame) + 8 * (count ? count : 1);
  uint32_t address = (call->top - size) & -16;
  unsigned char *window;
  if (address < t->channel->stack_limit || address > call->top)
    return error_of(PNACL_ERROR_NO_MEMORY, "stack overflow: the library's stack has no room for another call");
  error_t error = open_window(t->in, address, size, PNACL_PAGE_WRITE, &window);
  if (error) return error;
  struct pnacl_frame *frame = (void *)window;
  frame->function = function, frame->signature = signature;
  for (size_t i = 0; i < count; i++) frame->slots[i] = arguments[i];
  t->channel->address = address;
  if (!(error = run(t, PNACL_CALL))) *result = frame->slots[0];
  close_window(window, size);
  return error;
}

static error_t reserve(struct call *call, uint32_t size, struct copy *copy) {
  uint64_t wanted = size ? size : 1, address = 0;
  if (size >= PNACL_MEMORY_SIZE) return no_library_memory();
  copy->address = (call->top - wanted) & -16;
  if (copy->address >= call->bottom && copy->address < call->top) return call->top = copy->address, NULL;
  error_t error = call_frame(call, call->thread->in->exports[PNACL_EXPORT_MALLOC], SIGNATURE(PNACL_I32, PNACL_I32), &wanted, 1, &address);
  copy->is_allocated = (copy->address = address);
  return error || copy->address ? error : no_library_memory();
}

static error_t place(struct call *, pnacl_value, uint64_t *bits);

/* Packs the arguments as a C caller would. */
static OUT_OF_LINE error_t place_variadic(struct call *call, const pnacl_value *values, size_t count, uint64_t *bits) {
  char buffer[8 * count + 8];
  size_t size = 0;
  memset(buffer, 0, sizeof buffer);
  for (const pnacl_value *v = values; v < values + count; v++) {
    size_t width = v->kind == PNACL_IS_WIDE_NUMBER ? 8 : 4;
    error_t error = v->kind == PNACL_IS_VARIADIC ? error_of(PNACL_ERROR_MISUSE, "a variadic argument is itself a list") : place(call, *v, bits);
    if (error) return error;
    size = (size + width - 1) & -width;
    memcpy(buffer + size, bits, width);
    size += width;
  }
  return place(call, pnacl_pointer(pnacl_in(buffer, size)), bits);
}

/* Gives the bits that stand for an argument. */
static error_t place(struct call *call, pnacl_value v, uint64_t *bits) {
  struct instance *in = call->thread->in;
  const void *data = (void *)(uintptr_t)v.bits;
  if (v.kind == PNACL_IS_NUMBER || v.kind == PNACL_IS_WIDE_NUMBER) return *bits = v.bits, NULL;
  if (v.kind == PNACL_IS_POINTER) return *bits = v.size, is_foreign(in->id, v.bits, v.size) ? foreign_pointer() : NULL;
  if (v.kind == PNACL_IS_VARIADIC) return place_variadic(call, data, v.size, bits);
  if (v.kind > PNACL_IS_VARIADIC) return error_of(PNACL_ERROR_MISUSE, "an argument was never set");
  struct copy *copy = call->copies + call->copy_count++;
  *copy = (struct copy){.value = v};
  error_t error = reserve(call, v.size, copy);
  *bits = copy->address;
  return error ? error : copy_to(in, copy->address, v.kind == PNACL_IS_OUT_POINTER ? NULL : data, v.size);
}

static error_t copy_back(struct instance *in, const struct copy *copy) {
  void *data = (void *)(uintptr_t)copy->value.bits;
  pnacl_ref ref;
  if (copy->value.kind == PNACL_IS_INOUT) return copy_from(in, copy->address, data, copy->value.size);
  if (copy->value.kind != PNACL_IS_OUT_POINTER) return NULL;
  error_t error = copy_from(in, copy->address, &ref, sizeof ref);
  if (!error) *(pnacl_ptr *)data = pnacl_at((pnacl_sandbox){in->id}, ref);
  return error;
}

static error_t call_with_copies(struct thread *t, uint32_t function, const pnacl_target *target, const pnacl_value *arguments, uint64_t *result) {
  size_t count = target->count, rest = 0;
  for (size_t i = 0; i < count; i++)
    if (arguments[i].kind == PNACL_IS_VARIADIC) rest += MIN(arguments[i].size, MOST_VARIADIC + 1);
  if (count > PNACL_MAX_PARAMETERS || rest > MOST_VARIADIC)
    return error_of(PNACL_ERROR_MISUSE, "a call has at most %d arguments, and %d variadic ones", PNACL_MAX_PARAMETERS, MOST_VARIADIC);
  struct copy copies[count + rest + 1];
  uint64_t bits[count + 1], ignored;
  uint32_t top = PEEK(t->channel->stack_pointer), limit = PEEK(t->channel->stack_limit);
  struct call call = {t, top, top - MIN(STACK_FOR_COPIES, (top - MIN(limit, top)) / 4), copies, 0};
  error_t error = NULL;
  for (size_t i = 0; i < count && !error; i++) error = place(&call, arguments[i], bits + i);
  if (!error) error = call_frame(&call, function, target->signature, bits, count, result);
  for (size_t i = 0; i < call.copy_count && !error; i++) error = copy_back(t->in, copies + i);
  call.top = top;
  for (size_t i = 0; i < call.copy_count && !has_failed(t->in); i++) {
    if (!copies[i].is_allocated) continue;
    error_t failure = call_frame(&call, t->in->exports[PNACL_EXPORT_FREE], SIGNATURE(PNACL_VOID, PNACL_I32), &(uint64_t){copies[i].address}, 1, &ignored);
    if (failure) error = failure;
  }
  return error;
}

static error_t check_export(const struct instance *in, const pnacl_library *library, uint32_t number) {
  if (library != in->library) return error_of(PNACL_ERROR_MISUSE, "the instance is of another library");
  return number < library->export_count ? NULL : error_of(PNACL_ERROR_MISUSE, "the library has no export number %u", number);
}

static error_t begin_thread(struct thread *t) {
  error_t error = run(t, t->first_command);
  if (!error && !t->channel->stack_pointer) return no_library_memory(); /* the next call tries again */
  return t->first_command = 0, error;
}

/* Calls a function on a thread that it finds; with no target, it only starts the instance. The caller holds that, and this drops it. */
static error_t call_held(struct instance *in, bool is_closer, uint32_t function, const pnacl_target *target, const pnacl_value *arguments, uint64_t *result) {
  struct lease lease;
  error_t error = !has_failed(in) || !target ? acquire(in, is_closer, &lease) : PEEK(in->is_closing) ? closed() : failure_of(in, true);
  if (error) return drop(in), error;
  struct thread *t = lease.thread;
  if (t->first_command && !lease.is_nested) error = begin_thread(t);
  if (!error && target) error = call_with_copies(t, function, target, arguments, result);
  bool must_destroy = !lease.is_nested && t->must_destroy;
  if (!lease.is_nested && !release(t) && !error) expire(in), error = failure_of(in, false); /* too late to save the instance */
  if (error) *result = 0;
  drop(in);
  if (must_destroy) destroy(in);
  return error;
}

static OUT_OF_LINE error_t call_slowly(pnacl_sandbox sandbox, const pnacl_target *target, const pnacl_value *arguments, uint64_t *result) {
  *result = 0;
  struct instance *in = hold(sandbox.id);
  if (!in) return closed();
  if (!target->library) return call_held(in, false, target->function, target, arguments, result);
  error_t error = check_export(in, target->library, target->function);
  if (error) return drop(in), error;
  return call_held(in, false, in->exports[PNACL_FIRST_EXPORT + target->function], target, arguments, result);
}

static inline void leave_kept(struct caller *me) { __atomic_store_n(&me->inside, NULL, __ATOMIC_RELEASE); }

static OUT_OF_LINE error_t finish_kept(struct thread *t, error_t error, uint64_t *result) {
  struct instance *in = t->in;
  bool must_destroy = t->must_destroy;
  if (error) *result = 0;
  leave_kept(current);
  if (must_destroy) destroy(in);
  return error;
}

static OUT_OF_LINE error_t serve_kept(struct caller *me, uint64_t *result) {
  const struct shortcut *s = &me->shortcut;
  error_t error = serve_events(me->inside, s->channel->event);
  if (!error) *result = s->frame->slots[0];
  return finish_kept(me->inside, error, result);
}

static OUT_OF_LINE error_t copy_kept(struct caller *me, const pnacl_target *target, const pnacl_value *arguments, uint64_t *result) {
  return finish_kept(me->inside, call_with_copies(me->inside, me->shortcut.functions[target->function], target, arguments, result), result);
}

/* The short way, on a kept thread: see keeping.c. */
const pnacl_error *pnacl_call(pnacl_sandbox sandbox, const pnacl_target *target, const pnacl_value *arguments, uint64_t *result) {
  struct caller *me = current;
  if (!LIKELY(IS_64_BIT && me && me->shortcut.id == sandbox.id && me->shortcut.library == target->library && !me->inside))
    return call_slowly(sandbox, target, arguments, result);
  struct thread *t = PEEK(me->kept);
  __atomic_store_n(&me->inside, t, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (!LIKELY(t && PEEK(me->kept))) return leave_kept(me), call_slowly(sandbox, target, arguments, result);

  const struct shortcut *s = &me->shortcut;
  struct pnacl_frame *frame = s->frame;
  for (uint32_t i = 0, count = target->count; i < count; i++) {
    const pnacl_value *v = arguments + i;
    if (v->kind == PNACL_IS_NUMBER || v->kind == PNACL_IS_WIDE_NUMBER)
      frame->slots[i] = v->bits;
    else if (v->kind == PNACL_IS_POINTER && !is_foreign(sandbox.id, v->bits, v->size))
      frame->slots[i] = v->size;
    else
      return copy_kept(me, target, arguments, result);
  }
  frame->function = s->functions[target->function], frame->signature = target->signature;
  s->channel->address = s->frame_address, s->channel->command = PNACL_CALL;
  runtime->enter(s->instance, s->number, me->id);
  if (!LIKELY(s->channel->event == PNACL_RETURNED)) return serve_kept(me, result);
  *result = s->frame->slots[0];
  return leave_kept(me), NULL;
}

const pnacl_error *pnacl_address(pnacl_sandbox sandbox, const pnacl_library *library, uint32_t number, pnacl_ptr *result) {
  *result = pnacl_null();
  HOLD(in, sandbox.id);
  error_t error = check_export(in, library, number);
  if (!error) *result = pnacl_slot_ptr(sandbox, in->exports[PNACL_FIRST_EXPORT + number]);
  return error;
}

/* Calls malloc or free. */
static error_t call_heap(uint64_t id, uint32_t export, uint64_t signature, uint32_t argument, uint64_t *result) {
  struct instance *in = hold(id);
  pnacl_value value = pnacl_int32(argument);
  return in ? call_held(in, false, in->exports[export], &(pnacl_target){.count = 1, .signature = signature}, &value, result) : closed();
}

const pnacl_error *pnacl_alloc(pnacl_sandbox sandbox, const void *data, size_t size, pnacl_ptr *result) {
  uint64_t address;
  *result = pnacl_null();
  if (size >= PNACL_MEMORY_SIZE) return no_library_memory();
  error_t error = call_heap(sandbox.id, PNACL_EXPORT_MALLOC, SIGNATURE(PNACL_I32, PNACL_I32), size ? size : 1, &address);
  if (error) return error;
  pnacl_ptr p = pnacl_slot_ptr(sandbox, address);
  if (!(error = p.address ? pnacl_write(p, data, size) : no_library_memory())) *result = p;
  return error;
}

const pnacl_error *pnacl_free(pnacl_ptr p) {
  struct callback *callback = NULL;
  uint64_t ignored;
  if (pnacl_is_null(p)) return NULL;
  error_t error = check_place(p);
  if (error) return error;
  if (p.address < PNACL_HOST_FUNCTIONS) return call_heap(p.owner, PNACL_EXPORT_FREE, SIGNATURE(PNACL_VOID, PNACL_I32), p.address, &ignored);
  error = take_callback(p, &callback);
  drop_callback(callback);
  return error;
}
