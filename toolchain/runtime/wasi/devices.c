/* The names under /dev, which every program has. A device's inode is its place in the list, from 1. */

enum { DEV_NULL = 1, DEV_ZERO, DEV_URANDOM, DEV_RANDOM, DEV_STDIN };

static int device_named(const char *path) {
  static const char names[] = "null\0zero\0urandom\0random\0stdin\0stdout\0stderr\0";
  const char *rest;
  if (!(path = after(path, "/dev/"))) return 0;
  int device = DEV_NULL;
  for (const char *name = names; *name; name += length_of(name) + 1, device++)
    if ((rest = after(path, name)) && !*rest) return device;
  return 0;
}

static bool is_zero_device(const struct file *file) { return file->host == NO_HOST && file->inode == DEV_ZERO; }

static int transfer_device(struct file *file, int access, const struct iovec *parts, size_t count) {
  int total = 0;
  if (access == PROT_WRITE && file->inode == DEV_NULL) return 0;
  for (; count--; total += parts++->length) {
    if (access == PROT_READ) continue;
    if (is_zero_device(file)) __builtin_memset(parts->base, 0, parts->length);
    else TRY(from_host(random_get(parts->base, parts->length)));
  }
  return total;
}
