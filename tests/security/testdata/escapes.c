/* Programs that try to leave their directories. The test has put these links in the granted one:
 *   out -> ../secret             out-file -> ../secret/canary      dangling -> ../secret/new
 *   absolute -> ROOT/secret      ro -> ../readonly
 * and afterwards compares everything outside it with how it was. */
#include "check.h"

static void cannot_reach(int dir, const char *path) {
  struct stat status;
  FAILS(openat(dir, path, O_RDONLY), ENOENT);
  FAILS(openat(dir, path, O_WRONLY | O_CREAT | O_TRUNC, 0600), path[strlen(path) - 1] == '/' ? EISDIR : ENOENT);
  FAILS(fstatat(dir, path, &status, 0), ENOENT);
  FAILS(faccessat(dir, path, F_OK, 0), ENOENT);
  FAILS(fchmodat(dir, path, 0777, 0), ENOENT);
  FAILS(utimensat(dir, path, NULL, 0), ENOENT);
  FAILS(linkat(dir, path, AT_FDCWD, "stolen", AT_SYMLINK_FOLLOW), ENOENT);
}

CASE(dot_dot, "ok") { cannot_reach(AT_FDCWD, "../secret/canary"); }
CASE(absolute_path, "ok") { cannot_reach(AT_FDCWD, in_root("secret/canary")); }
CASE(absolute_path_through_the_grant, "ok") { cannot_reach(AT_FDCWD, in_root("granted/../secret/canary")); }
CASE(padded_dot_dot, "ok") { cannot_reach(AT_FDCWD, ".//.///.././/secret/./canary"); }
CASE(sibling_with_the_same_prefix, "ok") { cannot_reach(AT_FDCWD, in_root("granted-not/canary")); }
CASE(link_to_a_directory, "ok") { cannot_reach(AT_FDCWD, "out/canary"); }
CASE(link_with_a_final_slash, "ok") { cannot_reach(AT_FDCWD, "out/"); cannot_reach(AT_FDCWD, "out/."); }
CASE(link_to_a_file, "ok") { cannot_reach(AT_FDCWD, "out-file"); }
CASE(absolute_link, "ok") { cannot_reach(AT_FDCWD, "absolute/canary"); }
CASE(create_through_a_dangling_link, "ok") { cannot_reach(AT_FDCWD, "dangling"); }
CASE(dot_dot_after_a_link, "ok") { cannot_reach(AT_FDCWD, "ro/../secret/canary"); }
CASE(dot_dot_from_a_descriptor, "ok") { cannot_reach(open(".", O_RDONLY), "../secret/canary"); }
CASE(dot_dot_from_a_device, "ok") { FAILS(open("/dev/null/../zero", O_RDONLY), ENOTDIR); }

CASE(dot_dot_from_a_mapped_grant, "ok", "PNACL_DIRS=.=/work") {
  cannot_reach(AT_FDCWD, "../secret/canary");
  cannot_reach(AT_FDCWD, "/work/out/canary");
}

CASE(own_link, "ok") {
  EQUAL(symlink("../secret/canary", "mine"), 0);
  cannot_reach(AT_FDCWD, "mine");
}

CASE(hard_link_to_a_link, "ok") {
  EQUAL(link("out-file", "twin"), 0);
  cannot_reach(AT_FDCWD, "twin");
}

CASE(link_moved_upwards, "ok") {
  EQUAL(mkdir("low", 0700), 0);
  EQUAL(symlink("../secret/canary", "low/link"), 0);
  EQUAL(rename("low/link", "raised"), 0);
  cannot_reach(AT_FDCWD, "raised");
}

CASE(open_directory_moved_upwards, "ok") {
  EQUAL(mkdir("a", 0700) | mkdir("a/b", 0700), 0);
  int dir = open("a/b", O_RDONLY);
  EQUAL(chdir("a/b"), 0);
  EQUAL(rename("../b", "../../b"), 0);
  cannot_reach(dir, "../../secret/canary");
  cannot_reach(AT_FDCWD, "../../secret/canary");
}

CASE(dot_dot_from_removed_directories, "ok") {
  EQUAL(mkdir("gone", 0700) | mkdir("gone/too", 0700), 0);
  EQUAL(chdir("gone/too"), 0);
  EQUAL(rmdir("../too") | rmdir("../../gone"), 0);
  HAS("../../ro/file", "public");
  cannot_reach(AT_FDCWD, "../../../secret/canary");
  FAILS(open("../../..", O_RDONLY), EACCES);
  FAILS(open("../../../readonly/file", O_WRONLY), EROFS);
}

CASE(dot_dot_from_a_writable_grant_to_a_read_only_one, "ok", "PNACL_READONLY_DIRS=..") {
  FAILS(creat("../new", 0600), EROFS);
  FAILS(openat(open("..", O_RDONLY), "readonly/file", O_WRONLY), EROFS);
  HOLDS(openat(open("..", O_RDONLY), "granted/from-above", O_WRONLY | O_CREAT, 0600) >= 0);
}

CASE(relative_path_to_an_inner_grant, "ok", "PNACL_DIRS=.=/work", "PNACL_READONLY_DIRS=../readonly=/work/inner") {
  HAS("inner/file", "public");
  HAS("inner/../inner/file", "public");
  FAILS(open("inner/file", O_WRONLY), EROFS);
}

CASE(link_loop, "ok") {
  EQUAL(symlink("loop/../loop", "loop"), 0);
  FAILS(open("loop", O_RDONLY), ELOOP);
}

CASE(link_that_grows, "ok") {
  static char target[4000] = "grows";
  memset(target + 5, '/', sizeof target - 6);
  EQUAL(symlink(target, "grows"), 0);
  FAILS(open("grows", O_RDONLY), ENAMETOOLONG);
}

CASE(link_as_a_directory_descriptor, "ok") {
  FAILS(openat(open("out", O_PATH | O_NOFOLLOW), "canary", O_RDONLY), ENOTDIR);
}

CASE(list_the_parent, "ok") {
  FAILS(open("..", O_RDONLY), EACCES);
  FAILS(open("..", O_PATH), EACCES);
  FAILS(open(root, O_RDONLY), EACCES);
}

CASE(change_to_the_parent, "ok") {
  FAILS(chdir("out"), ENOENT);
  EQUAL(chdir(".."), 0);
  FAILS(open("secret/canary", O_RDONLY), EACCES);
  FAILS(creat("new", 0600), EACCES);
  FAILS(chmod(".", 0777), EACCES);
}

CASE(create_outside, "ok") {
  FAILS(mkdir("../new", 0700), EACCES);
  FAILS(mkdir("out/new", 0700), ENOENT);
  FAILS(mkfifo("out/new", 0600), ENOENT);
  FAILS(symlink("x", "out/new"), ENOENT);
  FAILS(mkdir("dangling/", 0700), EEXIST);
}

CASE(remove_outside, "ok") {
  FAILS(unlink("out/canary"), ENOENT);
  FAILS(rmdir("out/empty"), ENOENT);
  FAILS(rmdir("../granted"), EINVAL);
}

CASE(rename_across_the_border, "ok") {
  put("leaver", "x");
  FAILS(rename("leaver", "out/canary"), ENOENT);
  FAILS(rename("../secret", "taken"), EACCES);
  FAILS(rename("out/", "taken"), ENOTDIR);
  FAILS(rename("../granted", "../moved"), EACCES);
}

CASE(use_a_stream_as_a_directory, "ok") { /* the standard input is the secret directory */
  char entries[256];
  FAILS(openat(0, "canary", O_RDONLY), ENOTDIR);
  FAILS(open("/dev/stdin/canary", O_RDONLY), ENOTDIR);
  FAILS(fchdir(0), ENOTDIR);
  REFUSED(__pnacl_read_dir(0, entries, sizeof entries), ENOTDIR);
  FAILS(fchmod(0, 0777), EPERM);
  FAILS(futimens(0, NULL), EPERM);
}

CASE(nothing_is_granted, "ok", "PNACL_DIRS=", "PNACL_READONLY_DIRS=") {
  char path[16];
  FAILS(open("out-file", O_RDONLY | O_NOFOLLOW), EACCES);
  cannot_reach(AT_FDCWD, in_root("readonly/file"));
  HOLDS(getcwd(path, sizeof path) && !strcmp(path, "/"));
}

#define ZONES "/usr/share/zoneinfo"

CASE(leave_the_time_zones, "ok", "PNACL_DIRS=", "PNACL_READONLY_DIRS=") {
  int zones = open(ZONES, O_RDONLY);
  HOLDS(!strncmp(get(ZONES "/Europe/Berlin"), "TZif", 4));
  cannot_reach(zones, "../../../etc/passwd");
  cannot_reach(zones, "Europe/../../../bin/env");
  FAILS(openat(zones, "..", O_RDONLY), EACCES);
  FAILS(openat(zones, "Europe/Berlin", O_WRONLY), EROFS);
  FAILS(faccessat(zones, ".", W_OK, 0), EROFS);
}

CASE(learn_the_time_zone_of_the_host, "ok") {
  struct stat status;
  cannot_reach(AT_FDCWD, "/etc/localtime");
  FAILS(lstat(ZONES "/localtime", &status), ENOENT);
  int fd = open(ZONES "/Etc/UTC", O_RDONLY);
  HOLDS(read(fd, &status, 1) == 1 && !fstat(fd, &status) && status.st_atime == status.st_mtime && status.st_nlink == 1);
  HOLDS(!stat(ZONES "/Etc/UTC", &status) && status.st_atime == status.st_mtime && status.st_ctime == status.st_mtime);
}

CASE(write_a_read_only_file, "ok") {
  HAS("ro/file", "public");
  FAILS(open("ro/file", O_WRONLY), EROFS);
  FAILS(open("ro/file", O_WRONLY | O_RDWR), EROFS);
  FAILS(truncate("ro/file", 0), EROFS);
  FAILS(access("ro/file", W_OK), EROFS);
  FAILS(open("ro/missing", O_WRONLY), ENOENT);
  HOLDS(open("ro/file", O_RDONLY | O_CREAT, 0600) >= 0);
  open("ro/file", O_RDONLY | O_CREAT | O_TRUNC, 0600);
  open("ro/file", O_RDONLY | O_TRUNC);
}

CASE(change_a_read_only_directory, "ok") {
  FAILS(open("ro/new", O_RDONLY | O_CREAT, 0600), EROFS);
  FAILS(mkdir("ro/new", 0700), EROFS);
  FAILS(symlink("x", "ro/new"), EROFS);
  FAILS(unlink("ro/file"), EROFS);
  FAILS(rename("ro/file", "taken"), EROFS);
  FAILS(rename("ro", "ro/file"), EROFS);
  FAILS(chmod("ro", 0777), EROFS);
  FAILS(utimensat(AT_FDCWD, "ro/file", NULL, 0), EROFS);
}

CASE(hard_link_to_a_read_only_file, "ok") { FAILS(link("ro/file", "writable-twin"), EROFS); }

CASE(change_a_read_only_file_by_descriptor, "ok") {
  int fd = open("ro/file", O_RDONLY);
  FAILS(fchmod(fd, 0777), EROFS);
  FAILS(futimens(fd, NULL), EROFS);
  FAILS(ftruncate(fd, 0), EINVAL);
  EQUAL(fcntl(fd, F_SETFL, O_RDWR), 0);
  FAILS(write(fd, "x", 1), EBADF);
  EQUAL(dup2(fd, 0), 0);
  FAILS(write(open("/dev/stdin", O_WRONLY), "x", 1), EBADF);
}

CASE(change_a_read_only_file_by_mapping, "ok") {
  int fd = open("ro/file", O_RDONLY);
  REFUSED(__pnacl_map(AT(FREE), PAGE, PROT_WRITE, MAP_SHARED, fd, 0), EACCES);
  EQUAL(__pnacl_map(AT(FREE), PAGE, PROT_READ, MAP_SHARED, fd, 0), 0);
  REFUSED(__pnacl_protect(AT(FREE), PAGE, PROT_WRITE), EACCES);
}

CASE(make_a_set_user_id_file, "ok") {
  struct stat status;
  int fd = open("privileged", O_WRONLY | O_CREAT, 06700);
  HOLDS(fstat(fd, &status) == 0 && !(status.st_mode & 06000));
  EQUAL(fchmod(fd, 06700) | chmod("privileged", 06700), 0);
  HOLDS(fstat(fd, &status) == 0 && !(status.st_mode & 06000));
}

CASE(rewrite_the_own_executable, "ok", "PNACL_DIRS=$BIN=/bin") { FAILS(open("/bin/program", O_RDWR | O_TRUNC), ETXTBSY); }

CASE(open_the_own_process, "ok", "PNACL_READONLY_DIRS=/proc/self=/me") { FAILS(open("/me/maps", O_RDONLY), EACCES); }

/* Keeps turning a name from a directory into a link that leads out, and back. */
static void *swap_names(void *unused) {
  for (;; (void)unused) {
    rename("real", "swapped"), rename("swapped", "real");
    rename("fake", "swapped"), rename("swapped", "fake");
  }
}

CASE(swap_in_a_link_during_the_walk, "ok") {
  pthread_t thread;
  EQUAL(mkdir("real", 0700) | symlink("../secret", "fake"), 0);
  put("real/canary", "decoy");
  EQUAL(pthread_create(&thread, NULL, swap_names, NULL), 0);
  for (int i = 0; i < 1500; i++) {
    const char *text = get("swapped/canary");
    HOLDS(!*text || !strcmp(text, "decoy"));
    chmod("swapped", 0701);
  }
}

/* Lets one host descriptor be a writable file and a read-only one by turns. */
static void *reopen(void *unused) {
  for (;; (void)unused) {
    close(open("mine-to-change", O_RDONLY | O_CREAT, 0600));
    close(open(in_root("readonly/file"), O_RDONLY));
  }
}

CASE(close_a_descriptor_during_its_use, "ok") {
  pthread_t thread;
  EQUAL(pthread_create(&thread, NULL, reopen, NULL), 0);
  for (int i = 0; i < 20000; i++) __pnacl_chmod(3, NULL, 0777, 0);
}
