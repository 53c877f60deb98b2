/* The port fills in struct stat itself, so the "kernel's" struct is the same one. */
#include <sys/stat.h>

#define kstat stat
#define st_atime_sec st_atim.tv_sec
#define st_atime_nsec st_atim.tv_nsec
#define st_mtime_sec st_mtim.tv_sec
#define st_mtime_nsec st_mtim.tv_nsec
#define st_ctime_sec st_ctim.tv_sec
#define st_ctime_nsec st_ctim.tv_nsec
