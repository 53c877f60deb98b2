/* nftw. musl's ignores FTW_CHDIR, and skips whatever lies deeper than its limit on descriptors.
   This one lists a folder before it visits the entries, so it needs one descriptor at any depth. */
#include "port.h"

#include <dirent.h>
#include <ftw.h>
#include <stdlib.h>

struct walk {
	int (*visit)(const char *, const struct stat *, int, struct FTW *);
	int flags;
	char *path; /* within full, which under FTW_CHDIR is absolute */
	char full[PATH_MAX];
};

struct ancestor {
	const struct ancestor *parent;
	const struct stat *status;
};

static int is_entry(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

static int report(struct walk *w, const struct stat *status, int type, struct FTW place)
{
	if (w->flags & FTW_CHDIR) {
		char *name = w->path + place.base, first = *name;
		*name = 0;
		int failed = chdir(*w->full ? w->full : "/");
		*name = first;
		if (failed)
			return -1;
	}
	return w->visit(w->path, status, type, &place);
}

/* Returns a type such as FTW_F, or -1. */
static int classify(struct walk *w, struct stat *status, int is_root)
{
	if (!(w->flags & FTW_PHYS ? lstat : stat)(w->full, status))
		return S_ISDIR(status->st_mode) ? FTW_D : S_ISLNK(status->st_mode) ? FTW_SL : FTW_F;
	if (errno == ENOENT && !lstat(w->full, status))
		return FTW_SLN;
	return !is_root && (errno == EACCES || errno == ENOENT) ? FTW_NS : -1;
}

static int is_among(const struct stat *status, const struct ancestor *a)
{
	while (a && (a->status->st_dev != status->st_dev || a->status->st_ino != status->st_ino))
		a = a->parent;
	return a != 0;
}

static int walk(struct walk *w, struct FTW place, const struct ancestor *parent)
{
	struct stat status = {0};
	int type = classify(w, &status, !parent), last = w->flags & FTW_DEPTH;
	if (type < 0)
		return -1;
	if (w->flags & FTW_MOUNT && parent && type != FTW_NS && status.st_dev != parent->status->st_dev)
		return 0;
	if (type != FTW_D)
		return report(w, &status, type, place);
	if (is_among(&status, parent))
		return last ? 0 : report(w, &status, FTW_D, place);

	DIR *readable = opendir(w->full);
	if (!readable)
		return errno == EACCES ? report(w, &status, FTW_DNR, place) : -1;
	closedir(readable);
	int result = last ? 0 : report(w, &status, FTW_D, place);
	if (result)
		return result;

	struct dirent **entries = 0;
	int count = scandir(w->full, &entries, is_entry, 0);
	if (count < 0 && errno != ENOENT) /* the visitor may have removed it */
		return -1;
	char *end = strchr(w->path, 0), *name = end + (end[-1] != '/');
	for (int i = 0; i < count; free(entries[i++])) {
		if (result)
			continue;
		if (name + strlen(entries[i]->d_name) >= w->full + PATH_MAX) {
			result = __syscall_ret(-ENAMETOOLONG);
			continue;
		}
		name[-1] = '/';
		strcpy(name, entries[i]->d_name);
		result = walk(w, (struct FTW){name - w->path, place.level + 1}, &(struct ancestor){parent, &status});
	}
	free(entries);
	*end = 0;
	return result || !last ? result : report(w, &status, FTW_DP, place);
}

int nftw(const char *path, int (*visit)(const char *, const struct stat *, int, struct FTW *), int descriptors unused, int flags)
{
	struct walk w = {visit, flags, w.full, ""};
	char start[PATH_MAX];
	if (!*path)
		return __syscall_ret(-ENOENT);
	if (flags & FTW_CHDIR && !getcwd(start, sizeof start))
		return -1;
	if (flags & FTW_CHDIR && *path != '/') {
		w.path = stpcpy(w.full, start);
		*w.path++ = '/';
	}
	size_t base = strlen(path);
	if (base >= (size_t)(w.full + PATH_MAX - w.path))
		return __syscall_ret(-ENAMETOOLONG);
	strcpy(w.path, path);
	while (base && path[base - 1] == '/')
		base--;
	while (base && path[base - 1] != '/')
		base--;

	int cancellation;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	int result = walk(&w, (struct FTW){base, 0}, 0);
	if (flags & FTW_CHDIR && chdir(start))
		result = -1;
	pthread_setcancelstate(cancellation, 0);
	return result;
}
