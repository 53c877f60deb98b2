/* The services on sockets. Each address is copied, checked, and only then given to the kernel. No control message
 * passes in either direction, since those carry descriptors, sources and routes. */

/* Only for the sockets that the program made: a standard stream is none, whatever it is to the host. */
#define USE_SOCKET(file, fd)                                                                       \
  USE_FILE(file, fd);                                                                              \
  if (!file->family) return -ENOTSOCK

static int adopt_socket(int fd, int family, int type, int flags, struct file **file) {
  TRY(adopt(fd, NULL, file));
  (*file)->family = family, (*file)->type = type;
  return flags & O_NONBLOCK ? sys(fcntl, fd, F_SETFL, O_NONBLOCK) : 0;
}

static int check_socket_kind(int family, int type, int flags) {
  if (flags & ~(O_CLOEXEC | O_NONBLOCK)) return -EINVAL;
  if (family != AF_UNIX && family != AF_INET && family != AF_INET6) return -EAFNOSUPPORT;
  return type == SOCK_STREAM || type == SOCK_DGRAM || (type == SOCK_SEQPACKET && family == AF_UNIX) ? 0 : -EPROTONOSUPPORT;
}

static int service_socket(int family, int type, int flags) {
  HELD struct file *file = NULL;
  TRY(check_socket_kind(family, type, flags));
  if (family == AF_UNIX ? !has_writable_grant() : !self->network_rights) return -EACCES;
  TRY(adopt_socket(sys(socket, family, type | O_CLOEXEC, 0), family, type, flags, &file));
  return new_descriptor(file, 0, flags & O_CLOEXEC);
}

static int service_socket_pair(int type, int flags, address result) {
  int ends[2];
  HELD struct file *first = NULL;
  HELD struct file *second = NULL;
  TRY(check_socket_kind(AF_UNIX, type, flags));
  TRY(check(result, sizeof ends, PROT_WRITE));
  /* A datagram socket can send to any name, which seccomp cannot see. */
  int host_type = type == SOCK_DGRAM && !has_writable_grant() ? SOCK_SEQPACKET : type;
  TRY(sys(socketpair, AF_UNIX, host_type | O_CLOEXEC, 0, ends));
  adopt_socket(ends[0], AF_UNIX, type, flags, &first);
  adopt_socket(ends[1], AF_UNIX, type, flags, &second);
  return new_descriptor_pair(first, second, flags & O_CLOEXEC, result);
}

static uint32_t size_of_address(int family) {
  const union socket_address *any = NULL;
  return family == AF_INET ? sizeof any->ipv4 : family == AF_INET6 ? sizeof any->ipv6 : sizeof any->local;
}

/* Only the socket's own family is taken, since the kernel reads some others as if they were it. */
static int copy_address(union socket_address *name, const struct file *file, address given, uint32_t size) {
  *name = (union socket_address){0};
  if (size < sizeof name->family || size > sizeof *name) return -EINVAL;
  TRY(copy_in(name, given, size));
  if (name->family != file->family) return -EAFNOSUPPORT;
  if (name->family == AF_INET6) {
    bool is_link_local = name->ipv6.ip[0] == 0xfe && (name->ipv6.ip[1] & 0xc0) == 0x80;
    name->ipv6.flow = 0, name->ipv6.scope *= is_link_local;
  }
  return name->family != AF_UNIX && size < size_of_address(name->family) ? -EINVAL : 0;
}

/* The kernel wrote the address over zeros. Where it wrote none, the size is 0. */
static int show_address(union socket_address *name, address result) {
  struct pnacl_address shown = {name->family ? size_of_address(name->family) : 0, {0}};
  if (name->family == AF_UNIX) {
    show_local(name);
    shown.size = sizeof name->family + length_of((char *)name->storage + sizeof name->family) + !!*name->local.path;
  }
  memcpy(shown.bytes, name, sizeof shown.bytes);
  return copy_out(result, &shown, sizeof shown);
}

static int check_destination(const struct file *file, union socket_address *name, struct file **pinned) {
  if (file->family == AF_UNIX) return aim_at_local(name, pinned);
  struct endpoint at = endpoint_of(name);
  return is_granted(&at, CONNECT) || (file->type == SOCK_DGRAM && file->serves && has_sent(&at)) ? 0 : -EACCES;
}

/* A client may ask for any free port, but that does not let it serve. */
static int service_bind(int fd, address given, uint32_t size) {
  union socket_address name;
  USE_SOCKET(file, fd);
  TRY(copy_address(&name, file, given, size));
  HOLD(&file->mutex);
  if (file->serves) return -EINVAL; /* the kernel forgets some bindings when a connection fails */
  if (file->family == AF_UNIX) return bind_local(file, &name);
  struct endpoint at = endpoint_of(&name);
  bool serves = is_granted(&at, LISTEN);
  if (!serves && (at.port || !(self->network_rights & CONNECT))) return -EACCES;
  TRY(sys(bind, file->host, &name, size_of_address(name.family)));
  file->serves = serves;
  return 0;
}

static int service_listen(int fd, int backlog) {
  USE_SOCKET(file, fd);
  return file->serves ? sys(listen, file->host, backlog) : file->family == AF_UNIX ? -EINVAL : -EACCES;
}

static int service_accept(int fd, int flags, address peer) {
  union socket_address name = {0};
  HELD struct file *accepted = NULL;
  USE_SOCKET(file, fd);
  if (flags & ~(O_CLOEXEC | O_NONBLOCK) || !file->serves) return -EINVAL;
  int host = blocking_sys(accept4, file->host, &name, &(int){sizeof name}, O_CLOEXEC);
  TRY(adopt_socket(host, file->family, file->type, flags, &accepted));
  if (peer) TRY(show_address(&name, peer));
  return new_descriptor(accepted, 0, flags & O_CLOEXEC);
}

static int service_connect(int fd, address given, uint32_t size) {
  union socket_address name;
  HELD struct file *pinned = NULL;
  USE_SOCKET(file, fd);
  int error = copy_address(&name, file, given, size);
  if (error == -EAFNOSUPPORT && !name.family && file->family != AF_UNIX && file->type == SOCK_DGRAM)
    return sys(connect, file->host, &(union socket_address){0}, size_of_address(file->family)); /* forgets the peer */
  TRY(error ?: check_destination(file, &name, &pinned));
  return blocking_sys(connect, file->host, &name, size_of_address(name.family));
}

static int service_shutdown(int fd, int how) {
  USE_SOCKET(file, fd);
  return sys(shutdown, file->host, how);
}

static int service_socket_name(int fd, int of_peer, address result) {
  union socket_address name = {0};
  int size = sizeof name;
  USE_SOCKET(file, fd);
  TRY(of_peer ? sys(getpeername, file->host, &name, &size) : sys(getsockname, file->host, &name, &size));
  return show_address(&name, result);
}

static int service_send(int fd, address parts, uint32_t count, int flags, address to, uint32_t size) {
  struct iovec checked[MAX_PARTS];
  union socket_address name;
  struct message message = {.parts = checked, .count = count};
  HELD struct file *pinned = NULL;
  USE_SOCKET(file, fd);
  if (flags & ~(MSG_OOB | MSG_DONTROUTE | MSG_DONTWAIT | MSG_EOR | MSG_WAITALL | MSG_CONFIRM | MSG_NOSIGNAL | MSG_MORE)) return -EOPNOTSUPP;
  TRY(check_parts(checked, parts, count, PROT_READ));
  if (to && size && file->type == SOCK_DGRAM) {
    TRY(copy_address(&name, file, to, size));
    TRY(check_destination(file, &name, &pinned));
    message.name = &name, message.name_size = size_of_address(name.family);
  }
  return blocking_sys(sendmsg, file->host, &message, flags | MSG_NOSIGNAL);
}

static int service_receive(int fd, address parts, uint32_t count, int flags, address from, address result_flags) {
  struct iovec checked[MAX_PARTS];
  union socket_address name = {0};
  struct message message = {.name = &name, .name_size = sizeof name, .parts = checked, .count = count};
  USE_SOCKET(file, fd);
  if (flags & ~(MSG_OOB | MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT | MSG_WAITALL | MSG_NOSIGNAL)) return -EOPNOTSUPP;
  TRY(check_parts(checked, parts, count, PROT_WRITE));
  int size = hears_strangers(file) ? receive_granted(file, &message, flags) : blocking_sys(recvmsg, file->host, &message, flags);
  TRY(size);
  if (file->serves && name.family > AF_UNIX) {
    struct endpoint at = endpoint_of(&name);
    remember_sender(&at);
  }
  if (from) TRY(show_address(&name, from));
  if (result_flags) TRY(copy_out(result_flags, &message.flags, sizeof message.flags));
  return size;
}

/* The options that change neither where packets go nor where they come from, as sets of their numbers. */
static bool is_harmless_option(int level, uint32_t name) {
#define ONE(number) ((uint64_t)1 << (number))
  switch (level) {
  case SOL_SOCKET: /* REUSEADDR to OOBINLINE; LINGER, REUSEPORT; the low marks and timeouts; ACCEPTCONN, PROTOCOL, DOMAIN */
    return name < 64 && ONE(name) & ((ONE(11) - ONE(2)) | ONE(13) | ONE(15) | (ONE(22) - ONE(18)) | ONE(30) | ONE(38) | ONE(39));
  case SOL_TCP: /* NODELAY to KEEPCNT; DEFER_ACCEPT, QUICKACK, USER_TIMEOUT, NOTSENT_LOWAT */
    return name < 64 && ONE(name) & ((ONE(7) - ONE(1)) | ONE(9) | ONE(12) | ONE(18) | ONE(25));
  case SOL_IP: /* TOS, TTL, MTU_DISCOVER */
    return name == 1 || name == 2 || name == 10;
  case SOL_IPV6: /* UNICAST_HOPS, MTU_DISCOVER, V6ONLY, TCLASS */
    return name == 16 || name == 23 || name == 26 || name == 67;
  }
  return false;
#undef ONE
}

static int service_socket_option(int fd, int level, int name, address given, address result) {
  struct pnacl_option value = {0};
  USE_SOCKET(file, fd);
  if (!is_harmless_option(level, name)) return -ENOPROTOOPT;
  if (given) TRY(copy_in(&value, given, sizeof value));
  int ints[2] = {value.first, value.second};
  long longs[2] = {value.first, value.second};
  bool is_time = level == SOL_SOCKET && (name == SO_RCVTIMEO || name == SO_SNDTIMEO);
  void *native_value = is_time ? (void *)longs : ints;
  int size = is_time ? sizeof longs : level == SOL_SOCKET && name == SO_LINGER ? sizeof ints : sizeof *ints;
  if (given) return sys(setsockopt, file->host, level, name, native_value, size);
  TRY(sys(getsockopt, file->host, level, name, native_value, &size));
  if (level == SOL_SOCKET && name == SO_TYPE) ints[0] = file->type;
  value = is_time ? (struct pnacl_option){longs[0], longs[1]} : (struct pnacl_option){ints[0], ints[1]};
  return copy_out(result, &value, sizeof value);
}
