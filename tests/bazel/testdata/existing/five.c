#ifdef WARN
#warning as asked
#elif !defined(HIDDEN) || defined(PER_FILE)
#error implementation_deps or --per_file_copt went wrong
#else
int five(void) { return FIVE; }
int __wrap_from_linkopt(void) { return 1; }
#endif
