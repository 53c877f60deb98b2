/* Files and mappings, where the process's own state is the program's. */

static void open_standard_streams(void) {
  struct pnacl_pollfd streams[3] = {{.fd = 0}, {.fd = 1}, {.fd = 2}};
  sys(ppoll, streams, COUNT(streams), &(struct pnacl_time){0});
  for (int fd = 0; fd < 3; fd++) {
    /* If a file later took the place of a closed stream, a trap's message could land in it. */
    if (streams[fd].revents & POLLNVAL) host_open(AT_FDCWD, "/dev/null", O_RDWR, 0);
    adopt(fd, NULL, &self->descriptors[fd].file);
  }
  retain(self->descriptors[2].file); /* for traps, whatever the program closes */
}

static int service_umask(unsigned mask) { return sys(umask, mask & 0777); }

/* The runtime has no other use for the host's working directory. */
static int host_path_of(int fd, char path[PNACL_MAX_PATH]) {
  static mutex host_cwd;
  HOLD(&host_cwd);
  TRY(sys(fchdir, fd));
  TRY(sys(getcwd, path, PNACL_MAX_PATH));
  return *path == '/' ? 0 : -EACCES;
}

/* Only a library has streams that its host serves. */
static int transfer_stream(const struct file *file, int access, address buffer, uint32_t size) {
  return (void)file, (void)access, (void)buffer, (void)size, -EBADF;
}

static int lock_for_program(const struct file *file, int command, struct flock *lock) {
  return blocking_sys(fcntl, file->host, (IS_64_BIT ? F_GETLK : F_GETLK64) + command, lock);
}

/* The kernel does it, once the last descriptor that shares the file is closed. */
static void drop_locks(const struct file *file) { (void)file; }

static int map_zeros(address at, uint32_t size, int protection) {
  long result = host_map(at, size, protection, ANONYMOUS | MAP_FIXED, -1, 0);
  return failed(result) ? result : 0;
}

static uint8_t file_page_state(void) { return 0; }
