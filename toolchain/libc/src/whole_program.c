/* The answers that are right for any program. They are weak so that no compiler sees them before the link does. */
#include "port.h"

weak int __may_have_threads(void) { return 1; }
weak int __may_have_constructors(void) { return 1; }
weak int __may_have_destructors(void) { return 1; }
weak int __may_use_parameters(int (*function)(int, char **, char **) unused) { return 1; }
weak int __may_read_elsewhere(const void *variable unused) { return 1; }
weak int __format_parts(const char *format unused) { return -1; }
