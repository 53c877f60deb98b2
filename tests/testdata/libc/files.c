#include "check.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <termios.h>

/* WASI has no permissions, no FIFOs and no statvfs. */
#define OR_ON_WASI(condition) (getenv("ON_WASI") || (condition))

SUITE(stdio) {
  char line[64];
  long double number;
  FILE *file = fopen("caf\xc3\xa9 1.txt", "w+");
  CHECK(file && fprintf(file, "%d %.2Lf %zu %lld\n", -1, 2.5L, sizeof line, 1LL << 40) == 25);
  for (int i = 0; i < 5000; i++) CHECK(fputs("filler\n", file) >= 0);
  CHECK(ftell(file) == 35025 && !fseek(file, 0, SEEK_SET) && fgets(line, sizeof line, file));
  CHECK(!strcmp(line, "-1 2.50 64 1099511627776\n") && sscanf(line, "%*d %Lf", &number) == 1 && number == 2.5L);
  CHECK(!fseek(file, -3, SEEK_END) && fread(line, 1, 9, file) == 3 && feof(file));
  CHECK(freopen("caf\xc3\xa9 1.txt", "a", file) && fputc('!', file) == '!' && ftello(file) == 35026 && !fclose(file));
  CHECK(!remove("caf\xc3\xa9 1.txt") && !fopen("caf\xc3\xa9 1.txt", "r") && errno == ENOENT);
  CHECK((file = tmpfile()) && fputs("temporary", file) >= 0 && !fseek(file, 4, SEEK_SET) && getc(file) == 'o' && !fclose(file));
}

SUITE(descriptors) {
  char name[] = "tempXXXXXX", a[3] = "", b[3] = "";
  struct iovec parts[] = {{a, 2}, {b, 2}};
  struct stat s;
  const off_t far = 5LL << 30;
  int fd = mkstemp(name), copy = dup(fd);
  CHECK(fd >= 0 && copy == fd + 1 && write(fd, "abcd", 4) == 4 && lseek(copy, 0, SEEK_CUR) == 4);
  CHECK(preadv(fd, parts, 2, 1) == 3 && !strcmp(a, "bc") && !strcmp(b, "d"));
  CHECK(pwritev(fd, parts, 2, far) == 4 && lseek(fd, 0, SEEK_END) == far + 4 && pread(fd, a, 1, far + 2) == 1 && *a == 'd');
  CHECK(!ftruncate(fd, far) && !fstat(fd, &s) && s.st_size == far && OR_ON_WASI((s.st_mode & 07777) == 0600) && s.st_uid == geteuid());
  CHECK(!truncate(name, 2) && !posix_fallocate(fd, 0, 10) && !stat(name, &s) && s.st_size == 10 && !fdatasync(fd));
  CHECK(dup2(fd, 40) == 40 && dup2(40, 40) == 40 && fcntl(fd, F_DUPFD_CLOEXEC, 40) == 41 && fcntl(41, F_GETFD) == FD_CLOEXEC);
  CHECK(!fcntl(fd, F_SETFL, O_APPEND) && (fcntl(copy, F_GETFL) & (O_ACCMODE | O_APPEND)) == (O_RDWR | O_APPEND));
  CHECK(!isatty(fd) && errno == ENOTTY && !isatty(99) && errno == EBADF && !fchown(fd, geteuid(), -1));

  int other = open(name, O_RDWR);
  struct flock lock = {.l_type = F_WRLCK, .l_start = far, .l_len = 3}, probe = {.l_type = F_RDLCK};
  CHECK(!flock(fd, LOCK_EX) && !fcntl(fd, F_SETLKW, &lock) && !lockf(fd, F_TLOCK, 0) && !lockf(fd, F_ULOCK, 0));
  FAILS(flock(other, LOCK_SH | LOCK_NB), EWOULDBLOCK);
  CHECK(!fcntl(fd, F_SETLK, &lock) && !fcntl(other, F_OFD_GETLK, &probe));
  CHECK(probe.l_type == F_WRLCK && probe.l_start == far && probe.l_len == 3);
  CHECK(!close(other) && !close(copy) && !close(40) && !close(41) && !close(fd) && !unlink(name));
  FAILS(close(fd), EBADF);
}

SUITE(directories) {
  char top[] = "dirXXXXXX", before[PATH_MAX], path[PATH_MAX], real[PATH_MAX];
  struct stat s;
  CHECK(getcwd(before, sizeof before) && mkdtemp(top) && !chdir(top) && !mkdir("sub", 0755));
  FAILS(mkdir("sub", 0755), EEXIST);
  for (int i = 0; i < 200; i++) {
    sprintf(path, "sub/file number %03d", i);
    CHECK(!close(creat(path, 0644)));
  }
  struct dirent **entries;
  CHECK(scandir("sub", &entries, 0, alphasort) == 202 && !strcmp(entries[201]->d_name, "file number 199"));
  DIR *dir = opendir("sub");
  for (int i = 0; i < 150; i++) CHECK(readdir(dir));
  long place = telldir(dir);
  strcpy(path, readdir(dir)->d_name);
  rewinddir(dir);
  seekdir(dir, place);
  CHECK(!strcmp(path, readdir(dir)->d_name));
  CHECK(!renameat(dirfd(dir), "file number 000", AT_FDCWD, "moved") && !link("moved", "hard") && !closedir(dir));
  CHECK(!symlink("sub/../moved", "soft") && readlink("soft", path, sizeof path) == 12 && OR_ON_WASI(!mkfifo("fifo", 0600)));
  CHECK(!lstat("soft", &s) && S_ISLNK(s.st_mode) && !stat("soft", &s) && S_ISREG(s.st_mode) && s.st_nlink == 2);
  CHECK(realpath("soft", real) && snprintf(path, sizeof path, "%s/%s/moved", before, top) > 0 && !strcmp(path, real));
  struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = 3000000000, .tv_nsec = 7000}};
  CHECK(!utimensat(AT_FDCWD, "moved", times, 0) && OR_ON_WASI(!chmod("moved", 0640)) && !stat("hard", &s));
  CHECK(s.st_mtime == 3000000000 && s.st_mtim.tv_nsec == 7000 && OR_ON_WASI((s.st_mode & 0777) == 0640));
  CHECK(!faccessat(AT_FDCWD, "hard", R_OK, AT_EACCESS) && OR_ON_WASI(!stat("fifo", &s) && S_ISFIFO(s.st_mode)));
  FAILS(access("hard", X_OK), EACCES);
  FAILS(rmdir("sub"), ENOTEMPTY);
  FAILS(stat("hard/below", &s), ENOTDIR);
  struct statvfs space;
  CHECK(OR_ON_WASI(!statvfs(".", &space) && space.f_frsize && space.f_blocks >= space.f_bfree && !(space.f_flag & ST_RDONLY)));
  glob_t found;
  CHECK(!glob("*/*", 0, 0, &found) && !glob("*", GLOB_APPEND, 0, &found) && found.gl_pathc == 199 + 4u + !getenv("ON_WASI"));
  for (size_t i = 0; i < found.gl_pathc; i++) CHECK(!remove(found.gl_pathv[i]));
  CHECK(!chdir("..") && !rmdir(top));
}

SUITE(pipes) {
  int ends[2], on = 1;
  char byte;
  fd_set readable, writable;
  CHECK(!pipe(ends) && !ioctl(ends[0], FIONBIO, &on));
  FAILS(read(ends[0], &byte, 1), EAGAIN);
  struct pollfd waiting = {ends[0], POLLIN, 0};
  double start = seconds();
  CHECK(poll(&waiting, 1, 30) == 0 && seconds() - start >= 0.03);
  FD_ZERO(&readable);
  FD_ZERO(&writable);
  FD_SET(ends[0], &readable);
  FD_SET(ends[1], &writable);
  CHECK(select(ends[1] + 1, &readable, &writable, 0, 0) == 1 && !FD_ISSET(ends[0], &readable) && FD_ISSET(ends[1], &writable));
  CHECK(write(ends[1], "x", 1) == 1 && poll(&waiting, 1, -1) == 1 && waiting.revents == POLLIN);
  CHECK(read(ends[0], &byte, 1) == 1 && !close(ends[1]) && read(ends[0], &byte, 1) == 0);
  FD_SET(ends[0], &readable);
  CHECK(select(ends[0] + 1, &readable, 0, 0, &(struct timeval){5, 0}) == 1 && !close(ends[0]));
  FAILS(select(ends[0] + 1, &readable, 0, 0, 0), EBADF);
}

SUITE(terminal) {
  struct termios modes;
  CHECK(isatty(0) && !tcgetattr(0, &modes) && modes.c_lflag & ECHO);
  modes.c_lflag &= ~ECHO;
  CHECK(!tcsetattr(0, TCSANOW, &modes) && !tcdrain(1) && !tcflush(0, TCIFLUSH));
  CHECK(!tcgetattr(0, &modes) && !(modes.c_lflag & ECHO));
}

SUITE(broken_pipe) {
  int ends[2];
  CHECK(!pipe(ends) && !close(ends[0]) && write(ends[1], "x", 1) == 1);
}
