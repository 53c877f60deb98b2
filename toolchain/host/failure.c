/* How an instance fails, and the watchdog that fails it when a call takes too long. */

/* Returns once none of the instance's threads runs. The first reason counts, and only if the library had not failed by itself. */
static void stop_instance(struct instance *in, pnacl_code code, const char *reason) {
  LOCK(&in->failure_mutex);
  if (in->is_stopped) return;
  in->reason_code = code;
  snprintf(in->reason, sizeof in->reason, "%s", reason);
  if (in->server)
    stop_server(in);
  else
    for (unsigned pause = 0; runtime->stop(in->placement.instance);) back_off(&pause);
  reclaim_all(in); /* so that later calls say that the failure is not theirs */
  in->is_stopped = true;
}

/* What a failed assertion or an uncaught exception said. */
static const char *last_line(struct instance *in, char line[TAIL_SIZE + 1]) {
  LOCK(&in->tail_mutex);
  copy_printable(line, in->tail, in->tail_size + 1);
  const char *start = line + strlen(line);
  while (start > line && start[-1] != '\n') start--;
  return start;
}

static OUT_OF_LINE error_t failure_of(struct instance *in, bool is_earlier) {
  const struct pnacl_shared *shared = in->placement.shared;
  char cause[sizeof shared->cause], tail[TAIL_SIZE + 1];
  stop_instance(in, PNACL_ERROR_REFUSED, "its runtime gave up");
  uint32_t failure = LOAD(shared->failure);
  int status = PEEK(shared->status);
  const char *line = last_line(in, tail), *colon = *line ? ": " : "";
  copy_printable(cause, shared->cause, sizeof cause);
  if (failure == PNACL_EXITED)
    error_of(PNACL_ERROR_EXITED, "the library called exit with status %d%s%s", status, colon, line);
  else if (failure == PNACL_SIGNALLED)
    error_of(PNACL_ERROR_SIGNALLED, "the library ended by signal %d (%s)%s%s", status, strsignal(status), colon, line);
  else if (failure == PNACL_STOPPED)
    error_of(in->reason_code, "the library was stopped: %s", in->reason);
  else
    error_of(failure == PNACL_TRAPPED ? PNACL_ERROR_TRAPPED : PNACL_ERROR_REFUSED, "%s", cause);
  if (is_earlier) error_of(PNACL_ERROR_FAILED, "the instance has failed, and takes no more calls: %s", latest.message);
  copy_printable(latest.backtrace, shared->backtrace, sizeof latest.backtrace);
  latest.error.status = status, latest.error.backtrace = latest.backtrace;
  return &latest.error;
}

const pnacl_error *pnacl_interrupt(pnacl_sandbox sandbox) {
  HOLD(in, sandbox.id);
  stop_instance(in, PNACL_ERROR_INTERRUPTED, "the host interrupted it");
  return NULL;
}

static void expire(struct instance *in) { stop_instance(in, PNACL_ERROR_TIME_LIMIT, "a call ran past its time limit"); }

static void *watch(void *instance) {
  struct instance *in = instance;
  for (;;) {
    uint64_t now = now_ms(), first = UINT64_MAX;
    uint32_t alarm;
    {
      LOCK(&in->mutex);
      if (in->watchdog_must_end) return NULL;
      for (struct thread *t = in->threads; t; t = t->next)
        if (t->deadline) first = MIN(first, t->deadline);
      if ((in->has_expired = first < now)) break;
      in->watchdog_is_idle = first == UINT64_MAX, alarm = in->watchdog_alarm;
    }
    wait_on(&in->watchdog_alarm, alarm, first == UINT64_MAX ? 0 : MIN(first - now + 1, INT32_MAX));
  }
  return expire(in), NULL;
}

/* The caller has the instance's mutex. */
static void rouse_watchdog(struct instance *in) {
  in->watchdog_is_idle = false;
  ADD(in->watchdog_alarm, 1);
  wake(&in->watchdog_alarm);
}

/* Likewise. With one limit, a new deadline is the latest, so a watchdog that has one already can sleep on. */
static error_t set_deadline(struct thread *t, uint32_t limit) {
  struct instance *in = t->in;
  if (!in->has_watchdog) {
    int error = start_thread(&in->watchdog, HELPER_STACK, watch, in);
    if (error) return system_error("start a thread to keep the time limit", error);
    in->has_watchdog = true;
  } else if (in->watchdog_is_idle || in->has_new_limit) {
    rouse_watchdog(in);
  }
  in->has_new_limit = false;
  t->deadline = now_ms() + limit;
  return NULL;
}

static void change_time_limit(struct instance *in, uint32_t milliseconds) {
  LOCK(&in->mutex);
  STORE(in->time_limit, milliseconds);
  in->has_new_limit = true;
}

const pnacl_error *pnacl_set_time_limit(pnacl_sandbox sandbox, uint32_t milliseconds) {
  HOLD(in, sandbox.id);
  change_time_limit(in, milliseconds);
  reclaim_all(in); /* a kept thread would not set a deadline */
  return NULL;
}

static void end_watchdog(struct instance *in) {
  if (!in->has_watchdog) return;
  {
    LOCK(&in->mutex);
    in->watchdog_must_end = true;
    rouse_watchdog(in);
  }
  pthread_join(in->watchdog, NULL);
}
