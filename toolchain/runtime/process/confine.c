/* A second line of defence, from the kernel. The runtime is safe without it, and must be: qemu and
 * older kernels have neither Landlock nor seccomp. */

enum {
  MAY_WRITE_FILE = 1 << 1, MAY_READ_FILE = 1 << 2, MAY_READ_DIR = 1 << 3,
  MAY_REMOVE_DIR = 1 << 4, MAY_REMOVE_FILE = 1 << 5, MAY_MAKE_DIR = 1 << 7, MAY_MAKE_FILE = 1 << 8,
  MAY_MAKE_SOCKET = 1 << 9, MAY_MAKE_FIFO = 1 << 10, MAY_MAKE_LINK = 1 << 12, MAY_MOVE = 1 << 13,
  MAY_TRUNCATE = 1 << 14, MAY_USE_SOCKET = 1 << 16,
  MAY_READ = MAY_READ_FILE | MAY_READ_DIR,
  MAY_CHANGE = MAY_READ | MAY_WRITE_FILE | MAY_REMOVE_DIR | MAY_REMOVE_FILE | MAY_MAKE_DIR | MAY_MAKE_FILE |
               MAY_MAKE_SOCKET | MAY_MAKE_FIFO | MAY_MAKE_LINK | MAY_MOVE | MAY_TRUNCATE | MAY_USE_SOCKET,
};

static void allow_path(int ruleset, int fd, uint64_t rights) {
  enum { PATH_BENEATH = 1 };
  struct __attribute__((packed)) { uint64_t rights; int fd; } rule = {rights, fd};
  sys(landlock_add_rule, ruleset, PATH_BENEATH, &rule, 0);
}

enum { MAY_BIND_TCP = 1, MAY_CONNECT_TCP = 2, MAY_BIND_UDP = 4, MAY_SEND_UDP = 8 };

static uint64_t port_rights(enum network_right right) {
  return right == LISTEN ? MAY_BIND_TCP | MAY_BIND_UDP : MAY_CONNECT_TCP | MAY_SEND_UDP;
}

/* What can be held to a list of ports. A server answers datagrams from any. */
static uint64_t limited_port_rights(int version) {
  uint64_t rights = version < 4 ? 0 : version < 10 ? MAY_BIND_TCP | MAY_CONNECT_TCP : 2 * MAY_SEND_UDP - 1;
  FOR_EACH_NETWORK_GRANT(grant) {
    if (grant->any_port) rights &= ~port_rights(grant->right);
    if (grant->right == LISTEN) rights &= ~MAY_SEND_UDP;
  }
  return rights;
}

static void allow_port(int ruleset, uint64_t port, uint64_t rights) {
  enum { PORT = 2 };
  if (rights) sys(landlock_add_rule, ruleset, PORT, ((uint64_t[]){rights, port}), 0);
}

static void restrict_paths_and_ports(void) {
  enum { ASK_VERSION = 1, NO_ABSTRACT_SOCKETS = 1 };
  int version = sys(landlock_create_ruleset, NULL, 0, ASK_VERSION);
  if (version < 2) return; /* the first version forbids every rename between directories */
  uint64_t known = version == 2 ? 2 * MAY_MOVE - 1 : 2 * MAY_TRUNCATE - 1, ports = limited_port_rights(version);
  if (version >= 9) known |= MAY_USE_SOCKET;
  uint64_t handled[] = {known, ports, version < 6 ? 0 : NO_ABSTRACT_SOCKETS}; /* older kernels accept zeros past what they know */
  int ruleset = sys(landlock_create_ruleset, handled, sizeof handled, 0);
  FOR_EACH_NETWORK_GRANT(grant) allow_port(ruleset, grant->at.port, ports & port_rights(grant->right));
  if (self->network_rights & CONNECT) allow_port(ruleset, 0, ports & port_rights(LISTEN));
  FOR_EACH_NAME(name) {
    if (is_grant(name)) allow_path(ruleset, name->directory->host, known & (name->kind == WRITABLE ? MAY_CHANGE : MAY_READ));
    if (name->kind != DEVICE || compare(name->path, name->host_path)) continue;
    int fd = host_open(AT_FDCWD, name->host_path, O_PATH, 0);
    allow_path(ruleset, fd, MAY_READ_FILE | MAY_WRITE_FILE);
    sys(close, fd);
  }
  sys(landlock_restrict_self, ruleset, 0);
  sys(close, ruleset);
}

struct instruction {
  uint16_t code;
  uint8_t if_true, if_false; /* how many instructions to skip */
  uint32_t operand;
};

#define LOAD(offset) {0x20, 0, 0, offset}
#define LOAD_ARGUMENT(index) LOAD(16 + 8 * (index))
#define IF_EQUAL(value, if_true, if_false) {0x15, if_true, if_false, value}
#define IF_AT_LEAST(value, if_true, if_false) {0x35, if_true, if_false, value}
#define IF_ANY_BIT(bits, if_true, if_false) {0x45, if_true, if_false, bits}
#define ALLOW {0x06, 0, 0, 0x7fff0000}
#define KILL {0x06, 0, 0, 0x80000000}

#define ALLOW_IF_EQUAL(call, index, value) IF_EQUAL(call, 0, 4), LOAD_ARGUMENT(index), IF_EQUAL(value, 0, 1), ALLOW, KILL
#define ALLOW_UNLESS_EXECUTABLE(call) IF_EQUAL(call, 0, 4), LOAD_ARGUMENT(2), IF_ANY_BIT(PROT_EXEC, 1, 0), ALLOW, KILL

#define ALLOW_IF(call, condition) IF_EQUAL(call, !(condition), 1), ALLOW

static void restrict_calls(void) {
  /* A choice that the grants rule out is compared with a value that the kernel refuses anyway. */
  enum { NONE = -1 };
  bool local = has_writable_grant(), network = self->network_rights, serving = local || self->network_rights & LISTEN;
  static const uint16_t harmless[] = {
      NR_clock_gettime, NR_clock_nanosleep, NR_close, NR_exit, NR_exit_group, NR_faccessat2, NR_fallocate,
      NR_fchdir, NR_fchmod, NR_fchmodat, NR_fcntl, NR_fdatasync, NR_flock, NR_fstatfs, NR_fsync, NR_ftruncate,
      NR_futex, NR_getcwd, NR_getdents64, NR_getpid, NR_getrandom, NR_getrusage, NR_linkat, NR_lseek,
      NR_mkdirat, NR_mknodat, NR_msync, NR_munmap, NR_openat, NR_pipe2, NR_ppoll, NR_pread64, NR_pwrite64,
      NR_read, NR_readlinkat, NR_readv, NR_renameat2, NR_restart_syscall, NR_rt_sigaction, NR_rt_sigreturn,
      NR_sched_getaffinity, NR_sched_yield, NR_sigaltstack, NR_statx, NR_symlinkat, NR_umask, NR_unlinkat,
      NR_utimensat, NR_write, NR_writev,
      NR_getitimer, NR_rt_sigpending, NR_rt_sigprocmask, NR_rt_sigtimedwait, NR_setitimer,
      NR_getpeername, NR_getsockname, NR_getsockopt, NR_recvmsg, NR_setsockopt, NR_shutdown,
#ifdef SERVER_CALLS
      SERVER_CALLS
#endif
  };
  enum { CALL_NUMBER = 0, CALL_ARCH = 4 };
  const struct instruction guarded[] = {
      LOAD(CALL_ARCH), IF_EQUAL(AUDIT_ARCH, 1, 0), KILL,
      LOAD(CALL_NUMBER),
      ALLOW_UNLESS_EXECUTABLE(NR_mmap),
      ALLOW_UNLESS_EXECUTABLE(NR_mprotect),
      ALLOW_IF_EQUAL(NR_clone, 0, CLONE_AS_THREAD),
      ALLOW_IF_EQUAL(NR_kill, 0, sys(getpid, 0)),
      ALLOW_IF_EQUAL(NR_tgkill, 0, sys(getpid, 0)),
      IF_EQUAL(NR_socket, 0, 11), LOAD_ARGUMENT(0), IF_EQUAL(local ? AF_UNIX : NONE, 7, 0),
      IF_EQUAL(network ? AF_INET : NONE, 1, 0), IF_EQUAL(network ? AF_INET6 : NONE, 0, 6),
      LOAD_ARGUMENT(1), IF_EQUAL(SOCK_STREAM | O_CLOEXEC, 1, 0), IF_EQUAL(SOCK_DGRAM | O_CLOEXEC, 0, 3),
      LOAD_ARGUMENT(2), IF_EQUAL(0, 0, 1), ALLOW, KILL,
      IF_EQUAL(NR_socketpair, 0, 6), LOAD_ARGUMENT(0), IF_EQUAL(AF_UNIX, 0, 3),
      LOAD_ARGUMENT(1), IF_ANY_BIT(local ? 0 : SOCK_DGRAM, 1, 0), ALLOW, KILL,
      IF_EQUAL(NR_sendmsg, 0, 4), LOAD_ARGUMENT(2), IF_ANY_BIT(MSG_FASTOPEN, 1, 0), ALLOW, KILL, /* it would connect unseen */
      ALLOW_IF(NR_bind, local || network), ALLOW_IF(NR_connect, local || network),
      ALLOW_IF(NR_timer_create, self->is_sampled), ALLOW_IF(NR_timer_settime, self->is_sampled), ALLOW_IF(NR_timer_delete, self->is_sampled),
      ALLOW_IF(NR_listen, serving), ALLOW_IF(NR_accept4, serving),
      IF_EQUAL(NR_ioctl, 0, 7), LOAD_ARGUMENT(1), IF_EQUAL(FIONREAD, 3, 0),
      IF_EQUAL(TIOCGWINSZ, 2, 0), IF_AT_LEAST(TCGETS, 0, 2), IF_AT_LEAST(TCSETSF + 1, 1, 0), ALLOW, KILL,
  };
  struct instruction filter[COUNT(guarded) + COUNT(harmless) + 2], *next = filter + COUNT(guarded);
  memcpy(filter, guarded, sizeof guarded);
  for (size_t i = 0; i < COUNT(harmless); i++) *next++ = (struct instruction)IF_EQUAL(harmless[i], COUNT(harmless) - i, 0);
  *next++ = (struct instruction)KILL;
  *next++ = (struct instruction)ALLOW;

  enum { SET_FILTER = 1, KEEP_SPECULATION = 4 }; /* older kernels would otherwise slow every store */
  struct { uint16_t length; struct instruction *code; } program = {COUNT(filter), filter};
  sys(seccomp, SET_FILTER, KEEP_SPECULATION, &program);
}

static void set_resource_limits(void) {
  struct { uint64_t soft, hard; } none = {0}, descriptors_limit;
  sys(prlimit64, 0, RLIMIT_CORE, &none, NULL);
  /* The runtime's own descriptors must not come out of the program's share. */
  if (sys(prlimit64, 0, RLIMIT_NOFILE, NULL, &descriptors_limit) < 0) return;
  descriptors_limit.soft = descriptors_limit.hard;
  sys(prlimit64, 0, RLIMIT_NOFILE, &descriptors_limit, NULL);
}

static void confine_process(void) {
  enum { NO_NEW_PRIVILEGES = 38 };
  sys(prctl, NO_NEW_PRIVILEGES, 1);
  restrict_paths_and_ports();
  restrict_calls();
}
