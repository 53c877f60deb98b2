/* ctgrind's two requests, as marks for the tracking of secrets. */
#ifndef PNACL_CTGRIND_H
#define PNACL_CTGRIND_H

#include <pnacl.h>

#define ct_poison(address, size) pnacl_secret(address, size)
#define ct_unpoison(address, size) pnacl_public(address, size)

#endif
