/* What profile.go's edits make compiler-rt's profiling library call. */
#include <stdint.h>
#include <stdio.h>

/* Says why path was not written, by errno. variable is the one that would choose another place. */
void __pnacl_report_unwritten(const char *path, const char *variable);

/* Returns whether all that was written to file has arrived. */
static inline int __pnacl_flushed(FILE *file) { return !fflush(file) && !ferror(file); }

/* Empties a .gcda file that is cut short or from another build. Adding to it would spoil the counts. */
void __pnacl_drop_stale_counts(int fd, const char *path, uint32_t version, uint32_t checksum);
