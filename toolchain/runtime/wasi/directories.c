/* The working directory, and listing a directory. */

int pnacl_service_chdir(int dir, address path) {
  const char *start;
  LOCKED;
  if (!path) {
    TRY(path_of(dir, &start));
    return copy_text(working_directory, start), 0;
  }
  FIND(at, dir, path, FOLLOW);
  return is_directory(&at) ? copy_text(working_directory, at.path), 0 : -ENOTDIR;
}

int pnacl_service_getcwd(address buffer, uint32_t size) {
  LOCKED;
  find_preopens();
  if (*working_directory == *REMOVED) return -ENOENT;
  const char *path = *working_directory ? working_directory : "/";
  uint32_t needed = length_of(path) + 1;
  return needed > size ? -ERANGE : copy_if_fits(buffer, size, path, needed);
}

/* Not every host lists "." and "..", so they are ours, at positions 0 and 1. A later position is the host's cookie plus 2. */
enum { DOTS = 2 };

/* Returns false if it does not fit. */
static bool add_entry(struct file *file, struct iovec *room, const struct dirent *entry, const char *name) {
  size_t length = (offsetof(struct pnacl_dirent, name) + entry->name_length + 8) & -8;
  if (length > room->length) return false;
  struct pnacl_dirent *record = __builtin_memset(room->base, 0, length);
  record->inode = entry->inode, record->next = file->position = entry->next, record->length = length;
  record->type = entry->type == TYPE_UNKNOWN ? 0 : linux_type(entry->type);
  __builtin_memcpy(record->name, name, entry->name_length);
  room->base += length, room->length -= length;
  return true;
}

static bool add_dots(struct file *file, struct iovec *room) {
  struct location at;
  for (uint32_t dots; (dots = file->position + 1), file->position < DOTS;) {
    copy_text(at.path, directory_paths[file - files]);
    if (dots == 2) drop_last_component(at.path);
    struct dirent entry = {dots, look(&at) ? 1 : at.status.inode, dots, TYPE_DIRECTORY};
    if (!add_entry(file, room, &entry, "..")) return false;
  }
  return true;
}

int pnacl_service_read_dir(int fd, address buffer, uint32_t size) {
  char listing[4096];
  USE_FILE(file, fd);
  if (file->type != TYPE_DIRECTORY) return -ENOTDIR;
  if (file->flags & O_PATH) return -EBADF;
  if (*directory_paths[file - files] == *REMOVED) return 0;
  BYTES(start, buffer, size, PROT_WRITE);
  struct iovec room = {start, size};
  if (!add_dots(file, &room)) return room.base - start ?: -EINVAL;
  for (uint64_t before = -1; before != file->position;) {
    size_t used;
    before = file->position;
    TRY(from_host(fd_readdir(file->host, listing, sizeof listing, file->position - DOTS, &used)));
    struct dirent entry;
    for (size_t at = 0; at + sizeof entry <= used; at += entry.name_length) {
      __builtin_memcpy(&entry, listing + at, sizeof entry);
      const char *name = listing + (at += sizeof entry);
      if (entry.name_length > used - at) break;
      entry.next += DOTS;
      if (entry.name_length <= 2 && name[0] == '.' && name[entry.name_length - 1] == '.') file->position = entry.next;
      else if (!add_entry(file, &room, &entry, name)) return room.base - start ?: -EINVAL;
    }
    if (room.base > start) break;
  }
  return room.base - start;
}
