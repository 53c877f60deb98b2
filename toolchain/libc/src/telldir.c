/* A file system's positions in a directory have 64 bits, and telldir returns a long.
   Those that do not fit are kept in a list, and stand as negative numbers. */
#include "port.h"

#include <dirent.h>

#include "../musl/src/dirent/__dirent.h"

enum { FIRST_LISTED = -2 };

static off_t *positions;
static long count, capacity;
static volatile int list_lock[1];

static long listed(off_t position)
{
	if (count == capacity) {
		off_t *grown = __libc_realloc(positions, (2 * capacity + 16) * sizeof *grown);
		if (!grown)
			return -1;
		positions = grown;
		capacity = 2 * capacity + 16;
	}
	if (!count || positions[count - 1] != position)
		positions[count++] = position;
	return FIRST_LISTED - (count - 1);
}

long telldir(DIR *dir)
{
	LOCK(list_lock);
	long result = dir->tell >= 0 && dir->tell <= LONG_MAX ? dir->tell : listed(dir->tell);
	UNLOCK(list_lock);
	return result;
}

void seekdir(DIR *dir, long place)
{
	LOCK(list_lock);
	off_t position = place <= FIRST_LISTED && FIRST_LISTED - place < count ? positions[FIRST_LISTED - place] : place;
	UNLOCK(list_lock);
	LOCK(dir->lock);
	dir->tell = lseek(dir->fd, position, SEEK_SET);
	dir->buf_pos = dir->buf_end = 0;
	UNLOCK(dir->lock);
}
