/* The services that WASI preview 1 has nothing for: it cannot make a socket, and a module cannot see its own calls. */

static int no_socket(int fd) {
  LOCKED;
  return file_of(fd) ? -ENOTSOCK : -EBADF;
}

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunused-parameter"

int pnacl_service_socket(int family, int type, int flags) { return -EAFNOSUPPORT; }
int pnacl_service_socket_pair(int type, int flags, address fds) { return -EAFNOSUPPORT; }
int pnacl_service_bind(int fd, address name, uint32_t size) { return no_socket(fd); }
int pnacl_service_listen(int fd, int backlog) { return no_socket(fd); }
int pnacl_service_accept(int fd, int flags, address peer) { return no_socket(fd); }
int pnacl_service_connect(int fd, address name, uint32_t size) { return no_socket(fd); }
int pnacl_service_shutdown(int fd, int how) { return no_socket(fd); }
int pnacl_service_socket_name(int fd, int of_peer, address name) { return no_socket(fd); }
int pnacl_service_send(int fd, address parts, int count, int flags, address to, int size) { return no_socket(fd); }
int pnacl_service_receive(int fd, address parts, int count, int flags, address from, address result) { return no_socket(fd); }
int pnacl_service_socket_option(int fd, int level, int name, address value, address result) { return no_socket(fd); }
int pnacl_service_granted_address(uint32_t index, address grant) { return -ENOENT; }

int pnacl_service_call_stack(address places, uint32_t most, uint32_t skip) { return 0; }
int pnacl_service_describe_place(uint32_t place, uint32_t depth, address source) { return -EINVAL; }
int pnacl_service_blame(address places, uint32_t count) { return 0; }
int pnacl_service_watch_traps(address word) { return -ENOSYS; }

/* No other process shares the memory. */
int pnacl_service_futex_recover(address word) { return 0; }

#pragma clang diagnostic pop
