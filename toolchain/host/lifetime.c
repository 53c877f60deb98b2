/* Making and closing an instance. */

/* It waits for the calls that were stopped, and so for their callbacks. */
static void destroy(struct instance *in) {
  for (unsigned pause = 0; !reclaim_all(in) || LOAD(in->users);) back_off(&pause);
  end_watchdog(in);
  while (in->threads) remove_thread(in->threads);
  if (in->server)
    destroy_server(in);
  else if (in->placement.instance)
    runtime->destroy(in->placement.instance);
  for (uint32_t i = 0; i < in->callback_count; i++) drop_callback(in->callbacks[i]);
  free(in->callbacks);
  free(in->exports);
  free_record(in);
}

static error_t create(struct instance *in, pnacl_library *library, const pnacl_options *options) {
  struct text settings = {0};
  error_t error = settings_of(options, &settings);
  if (error) return error;
  in->streams[0] = options->input, in->streams[1] = options->output, in->streams[2] = options->errors;
  in->time_limit = options->time_limit_ms;
  if (IS_64_BIT && !options->separate_process)
    error = create_in_process(in, library, settings.bytes, settings.size);
  else
    error = create_in_server(in, settings.bytes, settings.size);
  return free(settings.bytes), error;
}

/* Returns whether this thread is the one to close the instance. */
static bool begin_closing(struct instance *in) {
  LOCK(&in->mutex);
  return !in->is_closing && (in->is_closing = true);
}

/* The caller holds the instance, and this drops it. If a callback closes its own, the outermost call destroys it. */
static void finish_closing(struct instance *in) {
  struct thread *t;
  STORE(in->open_id, 0);
  stop_instance(in, PNACL_ERROR_CLOSED, "the host closed it");
  {
    LOCK(&in->mutex);
    if ((t = current ? thread_in_use(in, current) : NULL)) t->must_destroy = true;
  }
  drop(in);
  if (!t) destroy(in);
}

const pnacl_error *pnacl_new(pnacl_library *library, const pnacl_options *options, const pnacl_function *imports, pnacl_sandbox *result) {
  uint64_t ignored;
  result->id = 0;
  if (library->version != PNACL_HOST_VERSION)
    return error_of(PNACL_ERROR_MISUSE, "the library was bound for version %u of the host, and the program has version %d: bind all of its libraries with one release",
                    library->version, PNACL_HOST_VERSION);
  struct instance *in = this_caller() ? new_record() : NULL;
  error_t error = in ? NULL : no_host_memory();
  if (in) in->library = library;
  for (uint32_t i = 0, pointer; i < library->import_count; i++) {
    if (!error && !imports[i].run) error = error_of(PNACL_ERROR_MISUSE, "the library imports %s, and the host does not supply it", imports[i].name);
    if (error || (error = add_callback(in, imports + i, &pointer))) release_function(imports + i);
  }
  if (!error) error = create(in, library, options ? options : &(pnacl_options){0});
  if (error) return in ? destroy(in) : (void)0, error;

  uint64_t id = in->id;
  STORE(in->open_id, id);
  if (!(error = call_held(hold(id), false, 0, NULL, NULL, &ignored))) return result->id = id, NULL;
  if (hold(id)) begin_closing(in) ? finish_closing(in) : drop(in);
  return error;
}

const pnacl_error *pnacl_close(pnacl_sandbox sandbox) {
  enum { DESTRUCTORS_MS = 5000 }; /* they are no more trusted than the rest of the library */
  uint64_t ignored;
  if (!this_caller()) return no_host_memory();
  if (current->borrowings) return error_of(PNACL_ERROR_MISUSE, "cannot close an instance from inside pnacl_access");
  struct instance *in = hold(sandbox.id);
  if (!in) return closed();
  if (!begin_closing(in)) return drop(in), closed();
  error_t error = NULL;
  if (reclaim_all(in) && !has_failed(in)) {
    change_time_limit(in, PEEK(in->time_limit) ? PEEK(in->time_limit) : DESTRUCTORS_MS);
    error = call_held(hold(sandbox.id), true, in->exports[PNACL_EXPORT_CLOSE], &(pnacl_target){0}, NULL, &ignored);
    if (error && error->code == PNACL_ERROR_EXITED && !error->status) error = NULL;
  }
  finish_closing(in);
  return error;
}
