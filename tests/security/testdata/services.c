/* Well-behaved programs: what the guards must still allow. */
#include "check.h"

#include <sys/file.h>
#include <sys/statvfs.h>
#include <time.h>

static int is_in(const char *path) {
  char here[PATH_MAX];
  return getcwd(here, sizeof here) && !strcmp(here, path);
}

CASE(paths_inside_a_grant, "ok") {
  char real[PATH_MAX];
  EQUAL(mkdir("inner/", 0700) | symlink(in_root("granted/inner"), "to-inner") | symlink("inner/file", "to-file"), 0);
  put("to-file", "text");
  HAS("inner/../inner/./file", "text");
  HAS("../granted/inner/file", "text");
  HAS("to-inner/file", "text");
  HAS(in_root("granted//inner/file"), "text");
  HAS(in_root("readonly/../granted/to-file"), "text");
  HOLDS(realpath("to-inner/../to-file", real) && !strcmp(real, in_root("granted/inner/file")));
  FAILS(open("inner/file/", O_RDONLY), ENOTDIR);
  FAILS(open("inner/file/..", O_RDONLY), ENOTDIR);
  FAILS(open("to-file", O_RDONLY | O_NOFOLLOW), ELOOP);
  FAILS(open("to-file", O_WRONLY | O_CREAT | O_EXCL, 0600), EEXIST);
  FAILS(open("", O_RDONLY), ENOENT);
  FAILS(mkdir(root, 0700), EEXIST);
  FAILS(mkdir(".", 0700), EEXIST);
}

CASE(working_directory_follows_renames, "ok") {
  HOLDS(is_in(in_root("granted")));
  EQUAL(mkdir("before", 0700) | chdir("before") | rename("../before", "../after"), 0);
  HOLDS(is_in(in_root("granted/after")));
  EQUAL(chdir("/"), 0);
  HOLDS(is_in("/"));
  EQUAL(chdir(root) | chdir("readonly"), 0);
  HAS("file", "public");
}

CASE(grant_at_another_path, "ok", "PNACL_DIRS=.=/my\\:work", "PNACL_READONLY_DIRS=../readonly=/my\\:work/data") {
  HOLDS(is_in("/my:work"));
  HAS("/my:work/data/file", "public");
  EQUAL(chdir("/my:work/data"), 0);
  HOLDS(is_in("/my:work/data"));
  put("../mapped", "text");
  HAS("/my:work/mapped", "text");
}

CASE(grant_through_a_link, "ok", "PNACL_READONLY_DIRS=$ROOT/to-readonly") {
  HAS(in_root("to-readonly/file"), "public");
  HAS(in_root("readonly/file"), "public");
}

CASE(writable_inside_read_only, "ok", "PNACL_READONLY_DIRS=..") {
  int parent = open("..", O_RDONLY);
  HOLDS(openat(parent, "granted/nested", O_WRONLY | O_CREAT, 0600) >= 0);
  FAILS(openat(parent, "granted/../nested", O_WRONLY | O_CREAT, 0600), EROFS);
}

CASE(read_only_inside_writable, "status 125", "PNACL_DIRS=..") {}
CASE(missing_directory, "status 125", "PNACL_DIRS=missing") {}
CASE(bad_memory_limit, "status 125", "PNACL_MEMORY_LIMIT=1X") {}
CASE(bad_time_limit, "status 125", "PNACL_TIME_LIMIT=-1") {}

CASE(requested_environment, "ok", "PNACL_ENV=B:A", "B=2", "A=1", "AB=3") {
  HOLDS(!strcmp(environ[0], "A=1") && !strcmp(environ[1], "B=2") && !environ[2]);
}

CASE(whole_environment, "ok", "PNACL_ENV=*") { HOLDS(getenv("SECRET") && !getenv("PNACL_DIRS")); }
CASE(chosen_name, "ok", "PNACL_ARGV0=chosen") { EQUAL(strcmp(program_invocation_name, "chosen"), 0); }

CASE(devices, "ok", "PNACL_DIRS=", "PNACL_READONLY_DIRS=") {
  long long value = 1;
  put("/dev/null", "gone");
  HOLDS(read(open("/dev/zero", O_RDONLY), &value, 8) == 8 && value == 0);
  HOLDS(read(open("/dev/urandom", O_RDONLY), &value, 8) == 8 && value != 0);
  HOLDS(!isatty(open("/dev/stdout", O_WRONLY)) && errno == ENOTTY);
}

CASE(large_offsets, "ok") {
  const off_t far = (5ll << 30) + PAGE;
  struct stat status;
  char byte;
  int fd = open("sparse", O_RDWR | O_CREAT, 0600);
  const off_t mapped = 3ll << 30; /* qemu 7.2 cuts a 32-bit guest's offset to 32 bits */
  EQUAL(pwrite(fd, "m", 1, mapped), 1);
  EQUAL(__pnacl_map(AT(FREE), PAGE, PROT_READ, MAP_PRIVATE, fd, mapped), 0);
  HOLDS(*(char *)AT(FREE) == 'm' && *(char *)AT(FREE + PAGE - 1) == 0);
  EQUAL(pwrite(fd, "x", 1, far), 1);
  EQUAL(lseek(fd, -1, SEEK_END), far);
  HOLDS(pread(fd, &byte, 1, far) == 1 && byte == 'x');
  HOLDS(ftruncate(fd, far - 7) == 0 && fstat(fd, &status) == 0 && status.st_size == far - 7);
  HOLDS(posix_fallocate(fd, far, 3) == 0 && fstat(fd, &status) == 0 && status.st_size == far + 3);
  EQUAL(fsync(fd) | fdatasync(fd), 0);
  HOLDS(fstat(open("sparse", O_WRONLY | O_TRUNC), &status) == 0 && status.st_size == 0);
}

CASE(metadata, "ok") {
  struct stat status;
  struct statvfs space;
  umask(027);
  put("described", "four");
  HOLDS(stat("described", &status) == 0 && status.st_mode == (S_IFREG | 0640) && status.st_uid == PNACL_USER);
  EQUAL(chmod("described", 0) | chmod("described", 0604) | link("described", "described-too"), 0);
  EQUAL(utimensat(AT_FDCWD, "described", (struct timespec[]){{1, 2}, {1ll << 32, 4}}, 0), 0);
  EQUAL(stat("described-too", &status), 0);
  HOLDS(status.st_mode == (S_IFREG | 0604) && status.st_nlink == 2 && status.st_size == 4);
  HOLDS(status.st_atim.tv_nsec == 2 && status.st_mtim.tv_sec == 1ll << 32 && status.st_mtim.tv_nsec == 4);
  EQUAL(access("described", R_OK | W_OK), 0);
  FAILS(access("described", X_OK), EACCES);
  put("stamp", "");
  EQUAL(utimensat(AT_FDCWD, "stamp", (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
  put("stamp", "");
  HOLDS(stat("stamp", &status) == 0 && status.st_mtime > 1);
  HOLDS(lstat("out", &status) == 0 && S_ISLNK(status.st_mode));
  HOLDS(mkfifo("queue", 0600) == 0 && stat("queue", &status) == 0 && S_ISFIFO(status.st_mode));
  HOLDS(statvfs(".", &space) == 0 && space.f_blocks >= space.f_bfree && space.f_frsize >= 512);
}

CASE(listing, "ok") {
  struct dirent **entries;
  EQUAL(scandir("ro", &entries, NULL, alphasort), 3);
  HOLDS(!strcmp(entries[2]->d_name, "file") && entries[2]->d_type == DT_REG);
}

#ifdef AS_LIBRARY
#define LOCK_OWNER -1 /* its locks are not its process's */
#else
#define LOCK_OWNER __pnacl_process_id()
#endif

CASE(locks, "ok") {
  int first = open("locked", O_RDWR | O_CREAT, 0600), second = open("locked", O_RDWR);
  struct pnacl_lock held = {.type = F_WRLCK, .start = 1ll << 33, .length = 5}, asked = {.type = F_RDLCK};
  EQUAL(__pnacl_lock_range(first, F_SETLK, &held), 0);
  EQUAL(__pnacl_lock_range(second, F_OFD_GETLK, &asked), 0);
  HOLDS(asked.type == F_WRLCK && asked.start == held.start && asked.length == 5 && asked.process == LOCK_OWNER);
  EQUAL(flock(first, LOCK_EX), 0);
  FAILS(flock(second, LOCK_EX | LOCK_NB), EAGAIN);
}

CASE(pipes, "ok") {
  int ends[2];
  char byte;
  HOLDS(pipe2(ends, O_NONBLOCK) == 0 && ends[0] == 3 && ends[1] == 4);
  FAILS(read(3, &byte, 1), EAGAIN);
  EQUAL(fcntl(4, F_GETFL), O_WRONLY | O_NONBLOCK);
  EQUAL(dup2(4, 9) + close(4) + write(9, "x", 1), 10);
  struct pollfd polled[] = {{3, POLLIN, 0}, {4, POLLIN, 0}, {-1, POLLIN, 1}};
  EQUAL(poll(polled, 3, 1000), 2);
  HOLDS(polled[0].revents == POLLIN && polled[1].revents == POLLNVAL && !polled[2].revents && polled[0].fd == 3);
  close(3);
  REFUSED(__pnacl_write(9, "x", 1), EPIPE);
}

CASE(clocks, "ok") {
  struct pnacl_time before, after, user, system;
  int word = 0;
  EQUAL(__pnacl_clock(CLOCK_MONOTONIC, &before), 0);
  EQUAL(usleep(2000), 0);
  REFUSED(__pnacl_futex_wait(&word, 0, &(struct pnacl_time){0, 2000000}), ETIMEDOUT);
  EQUAL(__pnacl_clock(CLOCK_MONOTONIC, &after), 0);
  HOLDS((after.seconds - before.seconds) * 1000000000 + after.nanoseconds - before.nanoseconds >= 4000000);
  HOLDS(__pnacl_cpu_times(&user, &system) == 0 && user.nanoseconds < 1000000000);
  HOLDS(time(NULL) > 1700000000 && __pnacl_cpu_count() >= 1 && __pnacl_yield() == 0);
}

static void *plus_one(void *n) { return (char *)n + 1; }

CASE(more_threads_in_turn_than_at_once, "ok") {
  void *count = NULL;
  for (int i = 0; i < PNACL_MAX_THREADS + 10; i++) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, plus_one, count) == 0) pthread_join(thread, &count);
  }
  EQUAL((uintptr_t)count, PNACL_MAX_THREADS + 10);
}

CASE(exit_status, "status 42") { exit(42); }
CASE(death_by_signal, "signal 6") { abort(); }
