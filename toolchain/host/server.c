/* The runtime as a process of its own. */

enum { SHARED_SIZE = (sizeof(struct pnacl_shared) + PNACL_PAGE_SIZE - 1) & -PNACL_PAGE_SIZE, SERVER_EXECUTABLE = 5 };

/* Returns -1, with errno, if it cannot. */
static int server_executable(void) {
  int file = syscall(NR_memfd_create, "pnacl-server", (long)MFD_CLOEXEC);
  if (file < 0) return file;
  ptrdiff_t size = pnacl_image_end - pnacl_image, count = write_quietly(file, pnacl_image, size);
  if (count != size) close(file), file = -1, errno = count < 0 ? -count : EIO;
  return file;
}

static error_t create_memory_file(struct instance *in, const char *settings, size_t size) {
  const char *what = "make the library's memory";
  size_t module_size = in->library->module_end - in->library->module, rest = PNACL_MEMORY_SIZE + SHARED_SIZE;
  int file = in->server->file = syscall(NR_memfd_create, "pnacl", (long)(MFD_CLOEXEC | MFD_ALLOW_SEALING));
  uint64_t limit[2];
  if (!syscall(NR_prlimit64, 0L, (long)RLIMIT_FSIZE, NULL, limit) && limit[0] < rest + module_size + size) /* SIGXFSZ would end the host */
    return error_of(PNACL_ERROR_REFUSED, "cannot %s: lift the limit on the size of files (ulimit -f)", what);
  /* A file that shrank would make the host's own accesses fault. */
  if (file < 0 || syscall(NR_ftruncate, (long)file, rest + module_size + size) || fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL))
    return system_error(what, errno);
  char *tail = map(file, rest, module_size + size);
  if (!tail) return system_error(what, errno);
  memcpy(tail, in->library->module, module_size);
  memcpy(tail + module_size, settings, size);
  munmap(tail, module_size + size);
  struct pnacl_shared *shared = in->placement.shared = map(file, PNACL_MEMORY_SIZE, SHARED_SIZE);
  if (!shared || (IS_64_BIT && !(in->placement.memory = map(file, 0, PNACL_MEMORY_SIZE)))) return system_error(what, errno);
  shared->module_size = module_size, shared->settings_size = size;
  return NULL;
}

/* For a host that itself runs under qemu, on a kernel that does not start qemu for it. */
static void exec_emulated(const char *directories, const char *path) {
  char qemu[1024];
  for (size_t length; directories && *directories; directories += length + !!directories[length]) {
    length = strcspn(directories, ":");
    if (*directories != '/' || length + sizeof "/" PNACL_QEMU > sizeof qemu) continue;
    memcpy(qemu, directories, length);
    memcpy(qemu + length, "/" PNACL_QEMU, sizeof "/" PNACL_QEMU);
    execve(qemu, (const char *[]){qemu, path, NULL}, (const char *[]){NULL});
  }
  errno = ENOEXEC;
}

/* It runs after vfork, with every signal blocked. In a group of its own, the server does not get the
 * terminal's signals, which are the host's to handle. */
static OUT_OF_LINE _Noreturn void become_server(struct pnacl_shared *shared, const int files[3], const char *directories) {
  const char *path = "/proc/self/fd/5";
  int moved[3];
  bool ready = !setpgid(0, 0);
  for (int i = 0; i < 3; i++) moved[i] = fcntl(files[i], F_DUPFD, SERVER_EXECUTABLE + 1);
  for (int i = 0; i < 3; i++) ready = ready && dup2(moved[i], PNACL_SERVER_FILE + i) >= 0;
  if (ready) {
    close(0), close(1);
    syscall(NR_close_range, SERVER_EXECUTABLE + 1L, (long)INT32_MAX, 0L);
    execve(path, (const char *[]){"pnacl-server", NULL}, (const char *[]){NULL});
    if (errno == ENOEXEC) exec_emulated(directories, path);
  }
  shared->status = errno;
  _exit(127);
}

/* Takes every turn back from a server that has ended. It leaves the process unreaped, so that its number stays its own. */
static void *monitor_server(void *instance) {
  struct instance *in = instance;
  struct pnacl_shared *shared = in->placement.shared;
  siginfo_t info = {0};
  while (waitid(P_PID, in->server->process, &info, WEXITED | WNOWAIT) && errno == EINTR) {}
  if (!LOAD(shared->failure)) {
    if (shared->status)
      snprintf(shared->cause, sizeof shared->cause, "cannot start the library's process: %s", strerror(shared->status));
    else if (!info.code) /* the host reaped it */
      snprintf(shared->cause, sizeof shared->cause, "the library's process ended");
    else
      snprintf(shared->cause, sizeof shared->cause, "the library's process ended %s %d", info.code == CLD_EXITED ? "with status" : "by signal", info.child.status);
    STORE(shared->failure, PNACL_REFUSED);
  }
  STORE(in->server->has_ended, 1);
  for (struct pnacl_channel *c = shared->channels; c < shared->channels + PNACL_CHANNELS; c++)
    if (SWAP_IF(c->turn, 1, 2)) wake(&c->turn);
  STORE(shared->stopped, 1);
  wake(&shared->stopped);
  return info.code ? instance : NULL;
}

static error_t start_server(struct instance *in, int executable) {
  const char *what = "start the library's process", *directories = getenv("PATH");
  struct server *server = in->server;
  int ends[2];
  if (executable < 0 || pipe2(ends, O_CLOEXEC)) return system_error(what, errno);
  server->pipe = ends[1];
  const int files[] = {server->file, ends[0], executable};
  sigset_t old = block_all_signals();
  int process = vfork();
  if (!process) become_server(in->placement.shared, files, directories);
  int error = process < 0 ? errno : 0;
  pthread_sigmask(SIG_SETMASK, &old, NULL);
  close(ends[0]);
  if (!error) server->process = process, error = start_thread(&server->monitor, HELPER_STACK, monitor_server, in);
  if (error) server->monitor = 0;
  return error ? system_error(what, error) : NULL;
}

/* Also after create_in_server has failed. */
static void destroy_server(struct instance *in) {
  struct server *server = in->server;
  void *is_unreaped = server;
  if (server->process && !LOAD(server->has_ended)) kill(server->process, SIGKILL);
  if (server->monitor) pthread_join(server->monitor, &is_unreaped);
  while (server->process && is_unreaped && waitid(P_PID, server->process, &(siginfo_t){0}, WEXITED) && errno == EINTR) {}
  if (in->placement.shared) munmap(in->placement.shared, SHARED_SIZE);
  if (in->placement.memory) munmap(in->placement.memory, PNACL_MEMORY_SIZE);
  if (server->file >= 0) close(server->file);
  if (server->pipe >= 0) close(server->pipe);
  free(server);
}

static error_t create_in_server(struct instance *in, const char *settings, size_t size) {
  if (!(in->server = calloc(1, sizeof *in->server))) return no_host_memory();
  in->server->pipe = -1, in->server->serves[0] = true;
  error_t error = create_memory_file(in, settings, size);
  if (error) return error;
  int executable = server_executable();
  error = start_server(in, executable);
  if (executable >= 0) close(executable);
  return error;
}

/* It needs no check: if the server has gone, its monitor says so. */
static void tell_server(struct server *server, uint32_t message) { write_quietly(server->pipe, &message, sizeof message); }

static uint32_t enter_server(struct server *server, struct pnacl_channel *channel, uint32_t number) {
  enum { SPINS = 10000 }; /* a short call is over before a thread could sleep and wake */
  if (!server->serves[number]) server->serves[number] = true, tell_server(server, number);
  STORE(channel->turn, 1);
  wake(&channel->turn);
  for (int i = 0; LOAD(channel->turn) == 1 && !LOAD(server->has_ended); i += i < SPINS)
    if (i == SPINS) wait_on(&channel->turn, 1, 0);
  return LOAD(channel->turn) ? PNACL_FAILED : PEEK(channel->event);
}

static void stop_server(struct instance *in) {
  enum { PATIENCE_MS = 10000 };
  uint32_t *stopped = &in->placement.shared->stopped;
  tell_server(in->server, PNACL_SERVER_STOP);
  for (uint64_t start = now_ms(); !LOAD(*stopped); wait_on(stopped, 0, 1000))
    if (now_ms() - start > PATIENCE_MS && !LOAD(in->server->has_ended)) kill(in->server->process, SIGKILL);
}
