// The build gives filesystem::copy_file this in the place of Linux's copy_file_range.
// Its other way, through streams, reports success when the disk is full.
#include <algorithm>
#include <errno.h>
#include <unistd.h>

extern "C" ssize_t __pnacl_copy_file_range(int from, off_t *from_offset, int to, off_t *to_offset, size_t size, unsigned) {
  char buffer[16 << 10];
  ssize_t done = pread(from, buffer, std::min(size, sizeof buffer), *from_offset);
  if (done == 0) { // The file is shorter than its size says. The caller would ask for ever.
    errno = EINVAL;
    return -1;
  }
  if (done > 0)
    done = pwrite(to, buffer, done, *to_offset);
  if (done > 0) {
    *from_offset += done;
    *to_offset += done;
  }
  return done;
}
