#include "port.h"

#include <fcntl.h>

static int open_nameless(const char *folder)
{
	static const char name[] = "/tmpfile_XXXXXX";
	char path[PATH_MAX];
	size_t length = strlen(folder);
	if (!length || length + sizeof name > sizeof path)
		return -1;
	memcpy(mempcpy(path, folder, length), name, sizeof name);
	int fd = mkstemp(path);
	if (fd >= 0)
		unlink(path);
	return fd;
}

/* musl knows only /tmp, which a sandboxed program is seldom granted. */
FILE *tmpfile(void)
{
	const char *folders[] = {getenv("TMPDIR"), "/tmp", "."};
	for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
		int fd = folders[i] ? open_nameless(folders[i]) : -1;
		if (fd < 0)
			continue;
		FILE *file = fdopen(fd, "w+");
		if (!file)
			close(fd);
		return file;
	}
	return 0;
}
