/* Portable code calls these without probing for them, so they link, and fail. */
#include "port.h"

int system(const char *command)
{
	if (!command)
		return 0; /* there is no command processor */
	errno = ENOSYS;
	return -1;
}

FILE *popen(const char *command unused, const char *mode unused)
{
	errno = ENOSYS;
	return 0;
}

int pclose(FILE *file unused)
{
	errno = ECHILD;
	return -1;
}
