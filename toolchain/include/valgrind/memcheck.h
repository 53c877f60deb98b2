/* Memcheck's requests, as tests of constant time use them: undefined bytes are secret, and defined ones public. */
#ifndef PNACL_MEMCHECK_H
#define PNACL_MEMCHECK_H

#include <pnacl.h>
#include <valgrind/valgrind.h>

#define VALGRIND_MAKE_MEM_UNDEFINED(address, size) (pnacl_secret((const void *)(address), size), __pnacl_no_request(0))
#define VALGRIND_MAKE_MEM_DEFINED(address, size) (pnacl_public((const void *)(address), size), __pnacl_no_request(0))
#define VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, size) VALGRIND_MAKE_MEM_DEFINED(address, size)

#define VALGRIND_MAKE_MEM_NOACCESS(address, size) __PNACL_NO_REQUEST(address, size)
#define VALGRIND_CHECK_MEM_IS_ADDRESSABLE(address, size) __PNACL_NO_REQUEST(address, size)
#define VALGRIND_CHECK_MEM_IS_DEFINED(address, size) __PNACL_NO_REQUEST(address, size)
#define VALGRIND_CHECK_VALUE_IS_DEFINED(value) __PNACL_NO_REQUEST(&(value), 0)
#define VALGRIND_DO_LEAK_CHECK ((void)0)
#define VALGRIND_DO_QUICK_LEAK_CHECK ((void)0)

#endif
