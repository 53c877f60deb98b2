/* Writing reports, and ending the program. Nothing here allocates, or uses the program's streams. */
#include "common.h"
#include "interrupt.h"

#include <fcntl.h>
#include <stdarg.h>

static volatile int report_lock[1];
static _Thread_local struct {
	int depth, error;
} reporting;

static int log_fd = -1;
static void (*death_callback)(void);

void __begin_report(void)
{
	__safepoints_off++;
	if (!reporting.depth++) {
		reporting.error = errno;
		LOCK(report_lock);
	}
	__read_sanitizer_options();
}

void __end_report(void)
{
	if (!--reporting.depth) {
		UNLOCK(report_lock);
		errno = reporting.error;
	}
	__safepoints_off--;
}

static void open_log(void)
{
	const char *path = options.log_path ?: "stderr";
	log_fd = strcmp(path, "stdout") ? 2 : 1;
	if (!strcmp(path, "stdout") || !strcmp(path, "stderr"))
		return;
	char name[PATH_MAX];
	snprintf(name, sizeof name, "%s.%d", path, getpid());
	int fd = __pnacl_open(AT_FDCWD, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0660);
	if (fd < 0)
		__report_heading("WARNING: cannot write the log %s: %s; grant its folder with --dir\n", name, strerror(-fd));
	else
		log_fd = fd;
}

static void put(const char *text)
{
	if (log_fd < 0 && options.log_path)
		open_log();
	for (size_t left = strlen(text); left;) {
		int written = __pnacl_write(log_fd < 0 ? 2 : log_fd, text, left);
		if (written > 0)
			text += written, left -= written;
		else if (written == -ERESTART || written == -EINTR)
			take_interrupts(); /* a service does nothing while a signal waits */
		else
			return;
	}
}

enum { LONGEST_LINE = 4096 };

#define FORMAT_AT(line, offset, format)                                                   \
	do {                                                                              \
		va_list arguments;                                                        \
		va_start(arguments, format);                                              \
		vsnprintf(line + (offset), sizeof line - (offset), format, arguments);    \
		va_end(arguments);                                                        \
	} while (0)

void __report(const char *format, ...)
{
	char line[LONGEST_LINE];
	FORMAT_AT(line, 0, format);
	put(line);
}

void __report_heading(const char *format, ...)
{
	char line[LONGEST_LINE];
	int length = snprintf(line, sizeof line, "==%d==", getpid());
	FORMAT_AT(line, length, format);
	put(line);
}

weak void __sanitizer_report_error_summary(const char *summary)
{
	__report("%s\n", summary);
}

void __report_summary(const char *format, ...)
{
	char line[LONGEST_LINE] = "SUMMARY: ";
	FORMAT_AT(line, sizeof "SUMMARY: " - 1, format);
	if (options.print_summary)
		__sanitizer_report_error_summary(line);
}

void __sanitizer_die(int status)
{
	void (*callback)(void) = death_callback;
	death_callback = 0;
	if (callback)
		callback();
	if (options.abort_on_error)
		abort();
	_Exit(options.exitcode < 0 ? status : options.exitcode);
}

void __sanitizer_set_death_callback(void (*callback)(void))
{
	death_callback = callback;
}

int __sanitizer_acquire_crash_state(void)
{
	static volatile int has_crashed;
	return !a_swap(&has_crashed, 1);
}

void __sanitizer_set_report_fd(void *fd)
{
	log_fd = (intptr_t)fd;
}

void __sanitizer_set_report_path(const char *path)
{
	static char kept[PATH_MAX];
	__begin_report();
	snprintf(kept, sizeof kept, "%s", path ?: "stderr");
	options.log_path = kept, log_fd = -1;
	__end_report();
}
