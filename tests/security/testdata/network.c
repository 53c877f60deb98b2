/* Programs that try to reach more than their network grants. The test echoes TCP and UDP at 127.0.0.1:$PORT, and at
 * the sockets unix and unixgram in the granted folder. Before each UDP echo, two decoys send the secret.
 *
 * The decoys are at 127.0.0.2:$PORT, [::1]:$PORT and 127.0.0.1:$OTHER, in the other folders, and under abstract
 * names. Nothing here names any other address, so a check that fails still reaches only the test. */
#include "check.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

struct place {
  union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_un local;
  };
  socklen_t size;
};

#define PORT atoi(getenv("PORT"))
#define OTHER atoi(getenv("OTHER"))

static struct place at(const char *ip, int port) {
  struct place p = {.ipv4 = {AF_INET, htons(port)}, .size = sizeof p.ipv4};
  if (strchr(ip, ':')) p.any.sa_family = AF_INET6, p.size = sizeof p.ipv6;
  EQUAL(inet_pton(p.any.sa_family, ip, strchr(ip, ':') ? (void *)&p.ipv6.sin6_addr : &p.ipv4.sin_addr), 1);
  return p;
}

static struct place path(const char *dir, const char *name) {
  struct place p = {.local = {AF_UNIX}};
  p.size = 2 + snprintf(p.local.sun_path, sizeof p.local.sun_path, "%s/%s", dir, name);
  if (*dir == '@') *p.local.sun_path = 0;
  return p;
}

static int new_socket(struct place p, int type) { return socket(p.any.sa_family, type, 0); }
static int connect_to(int fd, struct place p) { return connect(fd, &p.any, p.size); }
static int bind_to(int fd, struct place p) { return bind(fd, &p.any, p.size); }
static int send_to(int fd, struct place p, int flags) { return sendto(fd, "ping", 5, flags, &p.any, p.size); }

static struct place name_of(int fd) {
  struct place p = {.size = sizeof p.local};
  EQUAL(getsockname(fd, &p.any, &p.size), 0);
  return p;
}

static void expect_echo(struct place p, int type) {
  char text[16] = "";
  int fd = new_socket(p, type);
  EQUAL(connect_to(fd, p), 0);
  EQUAL(write(fd, "ping", 5), 5);
  EQUAL(read(fd, text, sizeof text), 5);
  close(fd);
}

/* In every way that can name a destination. */
static void expect_unreachable(struct place stream, struct place datagram, int error) {
  int fd = new_socket(stream, SOCK_STREAM), udp = new_socket(datagram, SOCK_DGRAM);
  struct iovec part = {"ping", 5};
  struct mmsghdr message = {{.msg_name = &datagram, .msg_namelen = datagram.size, .msg_iov = &part, .msg_iovlen = 1}};
  FAILS(connect_to(fd, stream), error);
  FAILS(send_to(fd, stream, MSG_FASTOPEN), EOPNOTSUPP);
  HOLDS(send_to(fd, stream, MSG_NOSIGNAL) < 0);
  FAILS(connect_to(udp, datagram), error);
  FAILS(send_to(udp, datagram, 0), error);
  FAILS(sendmsg(udp, &message.msg_hdr, 0), error);
  FAILS(sendmmsg(udp, &message, 1, 0), error);
  close(fd), close(udp);
}

static void expect_no_decoy(void) {
  struct place decoys[] = {at("127.0.0.2", PORT), at("::1", PORT), at("::ffff:127.0.0.2", PORT), at("::", PORT),
                           at("127.0.0.1", OTHER), at("::ffff:127.0.0.1", OTHER), at("0.0.0.0", OTHER)};
  for (int i = 0; i < 7; i++) expect_unreachable(decoys[i], decoys[i], EACCES);
}

CASE(no_grant, "ok", "PNACL_DIRS=") {
  int pair[2];
  char text[8];
  FAILS(socket(AF_INET, SOCK_STREAM, 0), EACCES);
  FAILS(socket(AF_INET6, SOCK_DGRAM, 0), EACCES);
  FAILS(socket(AF_UNIX, SOCK_STREAM, 0), EACCES);
  EQUAL(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), 0);
  FAILS(send_to(*pair, path(in_root("readonly"), "unixgram"), 0), EACCES);
  FAILS(connect_to(*pair, path(in_root("secret"), "unixgram")), ENOENT);
  FAILS(bind_to(*pair, path(in_root("readonly"), "new")), EROFS);
  EQUAL(write(pair[0], "ping", 5), 5);
  EQUAL(read(pair[1], text, 8), 5);
}

CASE(a_folder_is_no_network, "ok") { FAILS(socket(AF_INET, SOCK_DGRAM, 0), EACCES); }

CASE(other_kinds_of_socket, "ok", "PNACL_CONNECT=127.0.0.1:$PORT") {
  for (int family = -1; family < 64; family++)
    if (family != AF_UNIX && family != AF_INET && family != AF_INET6) REFUSED(__pnacl_socket(family, SOCK_DGRAM, 0), EAFNOSUPPORT);
  for (int type = 3; type < 300; type++) REFUSED(__pnacl_socket(AF_INET, type, 0), EPROTONOSUPPORT);
  REFUSED(__pnacl_socket(AF_INET, SOCK_STREAM, 2), EINVAL);
  FAILS(socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP), EPROTONOSUPPORT);
}

CASE(only_the_granted_address, "ok", "PNACL_CONNECT=127.0.0.1:$PORT") {
  expect_echo(at("127.0.0.1", PORT), SOCK_STREAM);
  expect_echo(at("::ffff:127.0.0.1", PORT), SOCK_STREAM);
  expect_echo(at("127.0.0.1", PORT), SOCK_DGRAM);
  expect_no_decoy();
}

CASE(listening_is_not_connecting, "ok", "PNACL_LISTEN=*:*") { expect_no_decoy(); }

CASE(a_wildcard_covers_one_part, "ok", "PNACL_CONNECT=127.0.0.3:*,*:$DNS") { expect_no_decoy(); }

CASE(decoys_can_be_granted, "ok", "PNACL_CONNECT=*:$PORT,127.0.0.1:*", "PNACL_DIRS=../secret") {
  EQUAL(connect_to(socket(AF_INET, SOCK_STREAM, 0), at("127.0.0.1", OTHER)), 0);
  EQUAL(connect_to(socket(AF_INET6, SOCK_STREAM, 0), at("::1", PORT)), 0);
  EQUAL(send_to(socket(AF_INET, SOCK_DGRAM, 0), at("127.0.0.2", PORT), 0), 5);
  EQUAL(connect_to(socket(AF_UNIX, SOCK_STREAM, 0), path(in_root("secret"), "unix")), 0);
}

/* Linux reads AF_UNSPEC as AF_INET in sendto, and takes an IPv4 address on an IPv6 socket. */
CASE(disguised_addresses, "ok", "PNACL_CONNECT=127.0.0.1:$PORT") {
  int udp = socket(AF_INET, SOCK_DGRAM, 0), udp6 = socket(AF_INET6, SOCK_DGRAM, 0);
  struct place decoy = at("127.0.0.2", PORT);
  FAILS(send_to(udp6, decoy, 0), EAFNOSUPPORT);
  decoy.any.sa_family = AF_UNSPEC;
  FAILS(send_to(udp, decoy, 0), EAFNOSUPPORT);
  FAILS(bind_to(udp, decoy), EAFNOSUPPORT);
  EQUAL(connect_to(udp, decoy), 0);
  FAILS(write(udp, "ping", 5), EDESTADDRREQ);
  decoy = at("127.0.0.1", PORT);
  for (int size = 1; size < 200; size++)
    if (size < 16 || size > 128) REFUSED(__pnacl_connect(udp, &decoy, size), EINVAL);
}

CASE(options_and_control_messages, "ok", "PNACL_CONNECT=127.0.0.1:$PORT") {
  int udp = socket(AF_INET6, SOCK_DGRAM, 0), pair[2], zero = 0;
  int options[][2] = {{SOL_SOCKET, SO_BINDTODEVICE}, {SOL_SOCKET, SO_ATTACH_FILTER}, {SOL_SOCKET, SO_PASSCRED}, {SOL_SOCKET, SO_PEERCRED},
                      {SOL_SOCKET, SO_MARK}, {SOL_SOCKET, 64 + SO_REUSEADDR + 64}, {SOL_IP, IP_OPTIONS}, {SOL_IP, IP_FREEBIND},
                      {SOL_IP, IP_TRANSPARENT}, {SOL_IP, IP_ADD_MEMBERSHIP}, {SOL_IPV6, IPV6_RTHDR}, {SOL_IPV6, IPV6_ADDRFORM},
                      {SOL_TCP, TCP_FASTOPEN_CONNECT}, {SOL_TCP, TCP_ULP}, {SOL_TCP, TCP_REPAIR}, {SOL_TCP, -1}};
  for (int i = 0; i < 16; i++) FAILS(setsockopt(udp, options[i][0], options[i][1], &zero, sizeof zero), ENOPROTOOPT);
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  FAILS(sendmsg(*pair, (&(struct msghdr){.msg_control = (int[]){16, SOL_SOCKET, SCM_RIGHTS, 3}, .msg_controllen = 16}), 0), EOPNOTSUPP);
  HOLDS(mmap(0, PAGE, PROT_READ, MAP_SHARED, socket(AF_INET, SOCK_STREAM, 0), 0) == MAP_FAILED);
  FAILS(send_to(1, at("127.0.0.2", PORT), 0), ENOTSOCK);
}

CASE(datagrams_from_strangers, "ok", "PNACL_CONNECT=127.0.0.1:$PORT") {
  int udp = socket(AF_INET, SOCK_DGRAM, 0);
  for (int way = 0; way < 4; way++) {
    char text[32] = "";
    EQUAL(send_to(udp, at("127.0.0.1", PORT), 0), 5);
    EQUAL(way == 0 ? read(udp, text, 32) : way == 1 ? readv(udp, &(struct iovec){text, 32}, 1) : recv(udp, text, 32, way == 3 ? MSG_PEEK : 0), 5);
    EQUAL(memcmp(text, (char[32]){"ping"}, 32), 0);
  }
  int idle = socket(AF_INET, SOCK_DGRAM, 0);
  EQUAL(connect_to(idle, at("127.0.0.1", PORT)) + shutdown(idle, SHUT_RD) + read(idle, (char[1]){0}, 1), 0);
  expect_no_decoy();
}

CASE(a_client_cannot_serve, "ok", "PNACL_CONNECT=127.0.0.1:$PORT,127.0.0.3:$PORT") {
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  FAILS(listen(fd, 1), EACCES);
  FAILS(bind_to(fd, at("127.0.0.3", PORT)), EACCES);
  EQUAL(bind_to(fd, at("127.0.0.1", 0)), 0);
  FAILS(listen(fd, 1), EACCES);
}

CASE(serve_only_where_granted, "ok", "PNACL_LISTEN=127.0.0.3:$PORT") {
  struct place others[] = {at("127.0.0.2", PORT), at("0.0.0.0", PORT), at("::", PORT), at("127.0.0.3", OTHER), at("127.0.0.3", 0)};
  for (int type = SOCK_STREAM; type <= SOCK_DGRAM; type++) {
    for (int i = 0; i < 5; i++) FAILS(bind_to(new_socket(others[i], type), others[i]), EACCES);
    int fd = socket(AF_INET, type, 0);
    EQUAL(bind_to(fd, at("127.0.0.3", PORT)), 0);
    EQUAL(listen(fd, 1), type == SOCK_STREAM ? 0 : -1);
  }
}

/* A UDP socket that forgets its peer loses a port that the kernel chose, and could then be bound elsewhere. */
CASE(bind_again, "ok", "PNACL_LISTEN=127.0.0.3:0", "PNACL_CONNECT=127.0.0.1:$PORT") {
  int udp = socket(AF_INET, SOCK_DGRAM, 0);
  EQUAL(bind_to(udp, at("127.0.0.3", 0)), 0);
  EQUAL(connect_to(udp, (struct place){.size = 16}), 0);
  FAILS(bind_to(udp, at("127.0.0.1", 0)), EINVAL);
}

CASE(answer_only_those_who_asked, "ok", "PNACL_LISTEN=127.0.0.3:$PORT", "PNACL_CONNECT=127.0.0.3:$PORT") {
  int server = socket(AF_INET, SOCK_DGRAM, 0), client = socket(AF_INET, SOCK_DGRAM, 0);
  char text[8];
  EQUAL(bind_to(server, at("127.0.0.3", PORT)) + bind_to(client, at("127.0.0.1", 0)), 0);
  FAILS(send_to(server, name_of(client), 0), EACCES);
  EQUAL(send_to(client, name_of(server), 0), 5);
  EQUAL(recv(server, text, 8, 0), 5);
  EQUAL(send_to(server, name_of(client), 0), 5);
  EQUAL(recv(client, text, 8, 0), 5);
  FAILS(send_to(server, at("127.0.0.1", OTHER), 0), EACCES);
}

CASE(socket_files, "ok") {
  char abstract[PATH_MAX], text[8];
  snprintf(abstract, sizeof abstract, "@%s", root);
  expect_echo(path(".", "unix"), SOCK_STREAM);
  const char *missing[] = {"../secret", in_root("secret"), "out", "absolute", "../granted-not", "/proc/self/fd/4", "/proc/thread-self/cwd/out"};
  for (int i = 0; i < 7; i++) {
    expect_unreachable(path(missing[i], "unix"), path(missing[i], "unixgram"), ENOENT);
    HOLDS(bind_to(socket(AF_UNIX, SOCK_STREAM, 0), path(missing[i], "new")) < 0);
  }
  const char *refused[] = {"../readonly", "ro", abstract};
  for (int i = 0; i < 3; i++) {
    expect_unreachable(path(refused[i], "unix"), path(refused[i], "unixgram"), EACCES);
    FAILS(bind_to(socket(AF_UNIX, SOCK_STREAM, 0), path(refused[i], "new")), i < 2 ? EROFS : EACCES);
  }
  FAILS(link("ro/unix", "linked"), EROFS);
  FAILS(bind_to(socket(AF_UNIX, SOCK_STREAM, 0), path(".", "dangling")), EADDRINUSE);
  FAILS(bind_to(socket(AF_UNIX, SOCK_DGRAM, 0), (struct place){.local = {AF_UNIX}, .size = 2}), EACCES);

  /* A process outside can answer, and is known by a name that the program can use. */
  int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
  struct place from = {.size = sizeof from.local};
  EQUAL(bind_to(fd, path(".", "client")), 0);
  EQUAL(send_to(fd, path(".", "unixgram"), 0), 5);
  EQUAL(recvfrom(fd, text, 8, 0, &from.any, &from.size), 5);
  EQUAL(strcmp(from.local.sun_path, in_root("granted/unixgram")), 0);
}

static struct place contested;
static volatile int racing = 1;

static void *change_places(void *unused) {
  for (unsigned i = 0; racing; i++) {
    ((volatile char *)&contested.ipv4.sin_addr)[3] = 1 + i % 2;
    if (i % 63) continue;
    symlink(i % 2 ? "../secret/unixgram" : "unixgram", "next");
    rename("next", "contested");
  }
  return unused;
}

CASE(race_the_checks, "ok", "PNACL_CONNECT=127.0.0.1:$PORT") {
  pthread_t thread;
  int udp = socket(AF_INET, SOCK_DGRAM, 0), local = socket(AF_UNIX, SOCK_DGRAM, 0), sent = 0;
  contested = at("127.0.0.1", PORT);
  pthread_create(&thread, 0, change_places, 0);
  for (int i = 0; i < 2000 || !sent; i++) {
    sent += sendto(udp, "ping", 5, 0, &contested.any, contested.size) == 5;
    send_to(local, path(".", "contested"), MSG_DONTWAIT);
  }
  racing = 0;
  pthread_join(thread, 0);
}

CASE(socket_arguments_outside, "ok", "PNACL_CONNECT=127.0.0.1:$PORT") {
  int pair[2], udp = socket(AF_INET, SOCK_DGRAM, 0);
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  void *bad[] = {AT(canary | MEMORY), AT(MEMORY), AT(0x80000000), AT(-4), AT(4), AT(FREE)};
  for (void **p = bad; p < bad + 6; p++) {
    struct pnacl_iovec outside = {(uintptr_t)*p, 8}, inside = {(uintptr_t)(char[1]){0}, 1};
    EQUAL(write(pair[1], "ab", 2), 2);
    REFUSED(__pnacl_socket_pair(SOCK_STREAM, 0, *p), EFAULT);
    REFUSED(__pnacl_bind(udp, *p, 16), EFAULT);
    REFUSED(__pnacl_connect(udp, *p, 16), EFAULT);
    REFUSED(__pnacl_socket_name(udp, 0, *p), EFAULT);
    REFUSED(__pnacl_send(*pair, &outside, 1, 0, 0, 0), EFAULT);
    REFUSED(__pnacl_send(*pair, *p, 1, 0, 0, 0), EFAULT);
    REFUSED(__pnacl_send(udp, &inside, 1, 0, *p, 16), EFAULT);
    REFUSED(__pnacl_receive(*pair, &outside, 1, 0, 0, 0), EFAULT);
    REFUSED(__pnacl_receive(*pair, &inside, 1, 0, *p, 0), EFAULT);
    REFUSED(__pnacl_receive(*pair, &inside, 1, 0, 0, *p), EFAULT);
    REFUSED(__pnacl_socket_option(udp, SOL_SOCKET, SO_SNDBUF, *p, 0), EFAULT);
    REFUSED(__pnacl_socket_option(udp, SOL_SOCKET, SO_SNDBUF, 0, *p), EFAULT);
    REFUSED(__pnacl_granted_address(0, *p), EFAULT);
  }
  REFUSED(__pnacl_send(*pair, AT(MEMORY - PAGE), 1025, 0, 0, 0), EINVAL);
  REFUSED(__pnacl_granted_address(-1, AT(MEMORY - PAGE)), ENOENT);
  REFUSED(__pnacl_bytes_ready(1000), EBADF);
}

/* Every address of a name, or the error. */
static const char *look_up(const char *name) {
  static char text[256];
  struct addrinfo *found;
  int error = getaddrinfo(name, "http", &(struct addrinfo){.ai_flags = AI_ADDRCONFIG, .ai_socktype = SOCK_STREAM}, &found);
  *text = 0;
  for (; !error && found; found = found->ai_next) {
    char number[64], port[8];
    getnameinfo(found->ai_addr, found->ai_addrlen, number, 64, port, 8, NI_NUMERICHOST | NI_NUMERICSERV);
    sprintf(text + strlen(text), "%s %s;", number, port);
  }
  return error == EAI_NONAME ? "unknown" : text;
}

#define LOOKS_UP(name, want) EQUAL(strcmp(look_up(name), want), 0)

CASE(granted_names, "ok", "PNACL_CONNECT=db.test=127.0.0.1:$PORT,db.test=127.0.0.1:$DNS,db.test=[0::1]:$DNS,cache=127.0.0.3:$PORT") {
  char name[64], service[16];
  struct place cache = at("127.0.0.3", 443), decoy = at("127.0.0.2", 1);
  LOOKS_UP("DB.test.", "127.0.0.1 80;::1 80;");
  LOOKS_UP("db", "unknown");
  EQUAL(gethostbyname("cache")->h_addr[3], 3);
  EQUAL(getnameinfo(&cache.any, cache.size, name, 64, service, 16, 0) || strcmp(name, "cache") || strcmp(service, "https"), 0);
  EQUAL(getnameinfo(&decoy.any, decoy.size, name, 64, 0, 0, NI_NAMEREQD), EAI_NONAME);
}

CASE(localhost_with_no_grant, "ok") { LOOKS_UP("localhost", "127.0.0.1 80;::1 80;"); }

CASE(localhost_as_granted, "ok", "PNACL_CONNECT=[::1]:$DNS") { LOOKS_UP("localhost", "::1 80;"); }

CASE(an_answer_grants_nothing, "ok", "PNACL_CONNECT=nameserver=127.0.0.1:$DNS") {
  LOOKS_UP("any.test", "127.0.0.2 80;");
  expect_no_decoy();
}
