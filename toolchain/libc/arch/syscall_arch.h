/* musl makes Linux system calls; here each is a function of the port. SYS_read is the address
   of __linux_read, so calls become direct, and a program holds only those that it makes. */
#ifndef PNACL_SYSCALL_ARCH_H
#define PNACL_SYSCALL_ARCH_H

typedef long __linux_call(long, long, long, long, long, long);

#include "syscall_names.h" /* generated from musl's list */

/* A 64-bit argument is two: its low half, then its high half. */
#define __SYSCALL_LL_E(x) (long)(x), (long)((x) >> 32)
#define __SYSCALL_LL_O(x) __SYSCALL_LL_E(x)

__linux_call __linux_llseek;
#define SYS__llseek ((long)__linux_llseek)

static inline __attribute__((__always_inline__)) long __syscall6(long n, long a, long b, long c, long d, long e, long f)
{
	return ((__linux_call *)n)(a, b, c, d, e, f);
}

static inline __attribute__((__always_inline__)) long __syscall5(long n, long a, long b, long c, long d, long e)
{
	return __syscall6(n, a, b, c, d, e, 0);
}

static inline __attribute__((__always_inline__)) long __syscall4(long n, long a, long b, long c, long d)
{
	return __syscall6(n, a, b, c, d, 0, 0);
}

static inline __attribute__((__always_inline__)) long __syscall3(long n, long a, long b, long c)
{
	return __syscall6(n, a, b, c, 0, 0, 0);
}

static inline __attribute__((__always_inline__)) long __syscall2(long n, long a, long b)
{
	return __syscall6(n, a, b, 0, 0, 0, 0);
}

static inline __attribute__((__always_inline__)) long __syscall1(long n, long a)
{
	return __syscall6(n, a, 0, 0, 0, 0, 0);
}

static inline __attribute__((__always_inline__)) long __syscall0(long n)
{
	return __syscall6(n, 0, 0, 0, 0, 0, 0);
}

#endif
