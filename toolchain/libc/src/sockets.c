/* System calls on sockets. */
#include "interrupt.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/time.h>

enum { SOCKET_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK };

static int check_protocol(int family, int type, int protocol)
{
	int usual = family == AF_UNIX ? AF_UNIX : (type & ~SOCKET_FLAGS) == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP;
	return !protocol || protocol == usual ? 0 : -EPROTONOSUPPORT;
}

LINUX(socket, int, family, int, type, int, protocol)
{
	if (family != AF_UNIX && family != AF_INET && family != AF_INET6)
		return -EAFNOSUPPORT;
	return check_protocol(family, type, protocol) ?: __pnacl_socket(family, type & ~SOCKET_FLAGS, type & SOCKET_FLAGS);
}

LINUX(socketpair, int, family, int, type, int, protocol, int *, fds)
{
	if (family != AF_UNIX)
		return -EOPNOTSUPP;
	return check_protocol(family, type, protocol) ?: __pnacl_socket_pair(type & ~SOCKET_FLAGS, type & SOCKET_FLAGS, fds);
}

LINUX(bind, int, fd, const void *, address, socklen_t, size) { return __pnacl_bind(fd, address, size); }
LINUX(connect, int, fd, const void *, address, socklen_t, size) { return RESTARTING(__pnacl_connect(fd, address, size)); }
LINUX(listen, int, fd, int, backlog) { return __pnacl_listen(fd, backlog); }
LINUX(shutdown, int, fd, int, how) { return __pnacl_shutdown(fd, how); }

/* Stores as much of an address as fits, unless the call failed. */
static int with_address(int result, const struct pnacl_address *found, void *address, socklen_t *size)
{
	if (result >= 0 && address) {
		memcpy(address, found->bytes, *size < found->size ? *size : found->size);
		*size = found->size;
	}
	return result;
}

LINUX(accept4, int, fd, void *, address, socklen_t *, size, int, flags)
{
	struct pnacl_address peer;
	return with_address(RESTARTING(__pnacl_accept(fd, flags, address ? &peer : 0)), &peer, address, size);
}

LINUX(accept, int, fd, long, address, long, size) { return linux_accept4(fd, (void *)address, (socklen_t *)size, 0, 0, 0); }

LINUX(getsockname, int, fd, void *, address, socklen_t *, size)
{
	struct pnacl_address own;
	return with_address(__pnacl_socket_name(fd, 0, &own), &own, address, size);
}

LINUX(getpeername, int, fd, void *, address, socklen_t *, size)
{
	struct pnacl_address peer;
	return with_address(__pnacl_socket_name(fd, 1, &peer), &peer, address, size);
}

static int send_message(int fd, const struct msghdr *m, int flags)
{
	if (m->msg_controllen)
		return -EOPNOTSUPP;
	int result = RESTARTING(__pnacl_send(fd, (void *)m->msg_iov, m->msg_iovlen, flags, m->msg_name, m->msg_namelen));
	return flags & MSG_NOSIGNAL ? result : __after_write(result);
}

static int receive_message(int fd, struct msghdr *m, int flags)
{
	struct pnacl_address sender;
	int result = RESTARTING(__pnacl_receive(fd, (void *)m->msg_iov, m->msg_iovlen, flags & ~MSG_CMSG_CLOEXEC,
						m->msg_name ? &sender : 0, &m->msg_flags));
	m->msg_controllen = 0;
	return with_address(result, &sender, m->msg_name, &m->msg_namelen);
}

LINUX(sendmsg, int, fd, const struct msghdr *, message, int, flags) { return send_message(fd, message, flags); }
LINUX(recvmsg, int, fd, struct msghdr *, message, int, flags) { return receive_message(fd, message, flags); }

LINUX(sendto, int, fd, void *, buffer, size_t, length, int, flags, void *, address, socklen_t, size)
{
	struct iovec part = {buffer, length};
	return send_message(fd, &(struct msghdr){.msg_name = address, .msg_namelen = size, .msg_iov = &part, .msg_iovlen = 1}, flags);
}

LINUX(recvfrom, int, fd, void *, buffer, size_t, length, int, flags, void *, address, socklen_t *, size)
{
	struct iovec part = {buffer, length};
	struct msghdr message = {.msg_name = address, .msg_namelen = address ? *size : 0, .msg_iov = &part, .msg_iovlen = 1};
	int result = receive_message(fd, &message, flags);
	if (address)
		*size = message.msg_namelen;
	return result;
}

LINUX(sendmmsg, int, fd, struct mmsghdr *, messages, int, count, int, flags)
{
	for (int i = 0; i < count; i++) {
		int size = send_message(fd, &messages[i].msg_hdr, flags);
		if (size < 0)
			return i ?: size;
		messages[i].msg_len = size;
	}
	return count;
}

/* As on Linux, the timeout is only looked at after each message. */
LINUX(recvmmsg, int, fd, struct mmsghdr *, messages, int, count, int, flags, const struct timespec *, timeout)
{
	int64_t deadline = __deadline_after(nanoseconds(timeout));
	for (int i = 0; i < count; i++) {
		int size = receive_message(fd, &messages[i].msg_hdr, (flags & ~MSG_WAITFORONE) | (i && flags & MSG_WAITFORONE ? MSG_DONTWAIT : 0));
		if (size < 0)
			return i ?: size;
		messages[i].msg_len = size;
		if (!__time_until(deadline))
			return i + 1;
	}
	return count;
}

static int is_timeout(int level, int name)
{
	return level == SOL_SOCKET && (name == SO_RCVTIMEO || name == SO_SNDTIMEO);
}

static size_t size_of_option(int level, int name)
{
	return is_timeout(level, name) ? sizeof(struct timeval) : level == SOL_SOCKET && name == SO_LINGER ? sizeof(struct linger) : sizeof(int);
}

static int number_of_option(int level, int name)
{
	return !is_timeout(level, name) ? name : name == SO_RCVTIMEO ? SO_RCVTIMEO_OLD : SO_SNDTIMEO_OLD;
}

LINUX(setsockopt, int, fd, int, level, int, name, const void *, given, socklen_t, size)
{
	struct pnacl_option value = {0};
	const struct timeval *time = given;
	if (size == 1 && level == IPPROTO_IP)
		value.first = *(const unsigned char *)given;
	else if (size < size_of_option(level, name))
		return -EINVAL;
	else if (is_timeout(level, name))
		value = (struct pnacl_option){time->tv_sec < INT_MAX ? time->tv_sec : INT_MAX, time->tv_usec};
	else
		memcpy(&value, given, size_of_option(level, name));
	return __pnacl_socket_option(fd, level, number_of_option(level, name), &value, 0);
}

LINUX(getsockopt, int, fd, int, level, int, name, void *, result, socklen_t *, size)
{
	struct pnacl_option value;
	int error = __pnacl_socket_option(fd, level, number_of_option(level, name), 0, &value);
	if (error)
		return error;
	struct timeval time = {value.first, value.second};
	if (*size > size_of_option(level, name))
		*size = size_of_option(level, name);
	memcpy(result, is_timeout(level, name) ? (void *)&time : &value, *size);
	return 0;
}
