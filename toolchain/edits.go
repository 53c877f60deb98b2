package toolchain

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// An edit changes a library's source as it is built, where adding or replacing a file will not do.
type edit struct {
	files    string // a pattern of paths in the release
	old, new string // a regular expression, and what replaces each match
}

var muslEdits = []edit{
	// As with glibc, _GNU_SOURCE brings off64_t, stat64 and their kin.
	{"include/*.h", `defined\(_LARGEFILE64_SOURCE\)`, `($0 || defined(_GNU_SOURCE))`},
	{"include/sys/*.h", `defined\(_LARGEFILE64_SOURCE\)`, `($0 || defined(_GNU_SOURCE))`},
	// The limits of wchar_t follow -fshort-wchar.
	{"include/*.h", `\(0xffffffffu\+L'\\0'\)`, `__WCHAR_MAX__`},
	{"include/*.h", `#if L'\\0'-1 > 0`, `#ifdef __WCHAR_UNSIGNED__`},
	// There are no registers to count.
	{"include/ucontext.h", `#define NGREG.*`, ``},
	// Programs take these macros for the promise of Linux's renameat2, statx and pwritev2.
	{"include/stdio.h", `(?s)#define RENAME_.*?renameat2.*?\n`, ``},
	{"include/sys/stat.h", `(?s)#define STATX_.*?int statx.*?\n`, ``},
	{"include/sys/uio.h", `.*(p(read|write)v2|RWF_).*\n`, ``},

	// Here the name of a system call is an address, which the preprocessor cannot compare.
	{"src/select/poll.c", `#if SYS_ppoll_time64.*`, `#if 1`},
	// There is no pwritev2 to try first, and no auxiliary vector.
	{"src/unistd/pwrite*.c", `(?s)\tif \(ofs == -1\).*\(-EOPNOTSUPP\);\n`, ``},
	{"src/conf/sysconf.c", `__getauxval\(\w+\)`, `0`},
	// sysconf agrees with <unistd.h> about what is absent, and knows the runtime's limit on threads.
	{"src/conf/sysconf.c", `(_SC_(ASYNCHRONOUS_IO|MEMLOCK\w*|MESSAGE_PASSING|RAW_SOCKETS|REALTIME_SIGNALS|SHARED_MEMORY_OBJECTS|SPAWN|SHELL|XOPEN_SHM)\] =) \w+`, `$1 -1`},
	{"src/conf/sysconf.c", `(_SC_THREAD_THREADS_MAX\] =) -1`, `$1 RLIM(NPROC)`},
	// musl accepts any name for a locale.
	{"src/locale/locale_map.c", `\t/\* Limit name length`, `
		extern hidden int __accept_locale(int, const char *, const char *);
		if (!__accept_locale(cat, envvars[cat], val)) return LOC_MAP_FAILED;
		$0`},
	// thread_local objects are destroyed before the keys' values, whose destructors may make more.
	{"src/thread/pthread_create.c", `\t__pthread_tsd_run_dtors\(\);`, `
		extern hidden weak void __destroy_thread_locals(void);
		if (__destroy_thread_locals) __destroy_thread_locals();
		$0
		if (__destroy_thread_locals) __destroy_thread_locals();`},

	// A program holds only the locks and the conversions that it can need. See whole_program.h.
	{"src/internal/lock.h", `#define LOCK`, "#include \"whole_program.h\"\n$0"},
	{"src/internal/lock.h", `__(un)?lock\(x\)`, `(__may_have_threads() ? $0 : (void)0)`},
	{"src/internal/stdio_impl.h", `#define UNGET`, "#include \"whole_program.h\"\n$0"},
	{"src/internal/stdio_impl.h", `\(f\)->lock>=0`, `__may_have_threads() && $0`},
	{"src/stdio/???c.h", `int l = f->lock;`, `int l = __may_have_threads() ? f->lock : -1;`},
	{"src/stdio/vfprintf.c", `#define OOB`, "#define NEEDS(parts) if (!(__format_parts(fmt) & (parts))) goto inval;\n$0"},
	{"src/stdio/vfprintf.c", `l = fmt_fp`, `NEEDS(FORMAT_FLOATS) $0`},
	{"src/stdio/vfprintf.c", `z = a \+ strnlen`, `NEEDS(FORMAT_STRINGS | FORMAT_M) $0`},
	{"src/stdio/vfprintf.c", `case '[CS]':`, `$0 NEEDS(FORMAT_WIDE)`},
	{"src/stdio/vfprintf.c", `case 'm':`, `$0 NEEDS(FORMAT_M)`},
	{"src/stdio/vfprintf.c", `case 'n':`, `$0 NEEDS(FORMAT_COUNTS)`},
	{"src/stdio/vfprintf.c", `isdigit\(s\[\d\]\) &&`, `__format_parts(fmt) & FORMAT_POSITIONS && $0`},
	{"src/stdio/vfprintf.c", `a = fmt_o`, `NEEDS(FORMAT_OCTAL) $0`},
	{"src/stdio/vfprintf.c", `a = fmt_x`, `NEEDS(FORMAT_HEX) $0`},
	{"src/stdio/vfscanf.c", `y = __floatscan`, `if (!(__format_parts(fmt) & FORMAT_FLOATS)) goto fmt_fail; $0`},
	{"src/stdio/vfscanf.c", `\*p=='m'`, `__format_parts(fmt) & FORMAT_M && $0`},
	// Ending the program never fails.
	{"src/exit/_Exit.c", `for \(;;\) .*`, `__builtin_trap();`},

	// The rest mend bugs of this release. Each has a case in tests/testdata/conversions.
	// strtod reads one hex digit too few, misses range errors in hex, and drops the sign of zero and NaN.
	{"src/internal/floatscan.c", `LDBL_MANT_DIG/4\+1`, `LDBL_MANT_DIG/4+2`},
	{"src/internal/floatscan.c", `if \(!y\) errno`, `if (!y || ilogbl(y)+e2 < emin || ilogbl(y)+e2 >= 3-emin-bits) errno`},
	{"src/internal/floatscan.c", `return (scalbnl\(y, e2\)|NAN);`, `return copysignl($1, sign);`},
	// A full stream from fmemopen loses data and reports nothing.
	{"src/stdio/fmemopen.c", `if \(len > rem\) len = rem;`, `if (len > rem) {
		len = rem;
		errno = ENOSPC;
		f->flags |= F_ERR;
		f->wpos = f->wbase = f->wend = 0;
	}`},
	{"src/stdio/fmemopen.c", `\(f->flags&F_NORD\) &&`, `$0 c->mode != 'a' &&`},
	// A back reference to a group that is still open makes regexec loop for ever.
	{"src/regex/regcomp.c", `int max_backref;`, `$0 unsigned closed_groups;`},
	{"src/regex/regcomp.c", `node->submatch_id = subid;`, `$0 if (subid <= 9) ctx->closed_groups |= 1 << subid;`},
	{"src/regex/regcomp.c", `ctx->max_backref = MAX`, `if (!(ctx->closed_groups >> val & 1)) return REG_ESUBREG; $0`},
	// See __stack_size in threads.c.
	{"src/thread/pthread_create.c", `\t\tguard = ROUND\(attr._a_guardsize\);`, `$0
		extern hidden size_t __stack_size(const pthread_attr_t *);
		attr._a_stacksize = __stack_size(&attr);`},
	{"src/thread/pthread_attr_setstacksize.c", `a->_a_stacksize = size;`, `$0 a->__u.__i[8] = 1;`},
	{"src/thread/pthread_setattr_default_np.c", `tmp._a_stacksize = 0;`, `$0 tmp.__u.__i[8] = 0;`},
	// See names.c. Sorting addresses and AI_ADDRCONFIG would try destinations that are not granted.
	{"src/network/*.c", `#include "stdio_impl.h"`, `$0
		hidden int __name_from_grants(void *, char *, const char *, int);
		hidden void __name_of_granted(char *, const unsigned char *, unsigned, int);
		hidden FILE *__open_services(FILE *);`},
	{"src/network/*.c", `__fopen_rb_ca\("/etc/services".*\)`, `__open_services(&_f)`},
	{"src/network/*.c", `if_(nametoindex|indextoname)\((p|scopeid, tmp\+1)\)`, `0`},
	{"src/network/lookup_name.c", `= name_from_hosts`, `= __name_from_grants`},
	{"src/network/lookup_name.c", `(sizeof search\) < 0\) return) -1`, `$1 0`},
	{"src/network/lookup_name.c", `if \(cnt<2 \|\| family==AF_INET\) `, ``},
	{"src/network/getaddrinfo.c", `if \(flags & AI_ADDRCONFIG\)`, `if (0)`},
	{"src/network/getnameinfo.c", `\treverse_hosts`, `__name_of_granted`},
	{"src/network/res_msend.c", `htons\(53\)`, `htons(iplit->sortkey)`},
	// See robust.c.
	{"src/thread/pthread_mutex_trylock.c", `old = m->_m_lock;`, `
		extern hidden int __recover_mutex(pthread_mutex_t *);
		old = __recover_mutex(m);`},
	{"src/thread/pthread_mutex_timedlock.c", `r = __timedwait\(&m->_m_lock, t, .*`, `
		extern hidden int __wait_for_mutex(pthread_mutex_t *, int, const struct timespec *, int);
		r = __wait_for_mutex(m, t, at, priv);`},
	// See time_zone.c.
	{"src/time/__tz.c", `#include "lock.h"`, `$0
		hidden const char *__zone_setting(void), *__keep_abbreviation(const char *);
		hidden const unsigned char *__map_zone(const char *, size_t *);
		hidden int __is_abbreviation(const char *);`},
	{"src/time/__tz.c", `getenv\("TZ"\)`, `__zone_setting()`},
	{"src/time/__tz.c", `__map_file`, `__map_zone`},
	{"src/time/__tz.c", `\*zonename = (.*);`, `*zonename = __keep_abbreviation($1);`},
	{"src/time/__tz.c", `p != __utc`, `$0 && !__is_abbreviation(p)`},
	// See iconv.c. musl would write an asterisk for a character that the target lacks, and report success.
	{"src/locale/iconv.c", `iconv_t iconv_open\(`, `hidden int __iconv_close(iconv_t cd) { if (!((size_t)cd & 1)) free(cd); return 0; }
		hidden iconv_t __iconv_open(`},
	{"src/locale/iconv.c", `size_t iconv(\(.*)\)`, `hidden size_t __iconv$1, unsigned stop[2])`},
	{"src/locale/iconv.c", `switch \(type\)`, `stop[0] = 0;
		stop[1] = type == UTF_32BE || type == UTF_32LE || type == WCHAR_T ? 4 : type > UTF_32BE && type < WCHAR_T ? 2 : 1; $0`},
	{"src/locale/iconv.c", `switch \(totype\)`, `stop[0] = c, stop[1] = l; $0`},
	{"src/locale/iconv.c", `subst: x\+\+, c='\*';`, `subst: goto ilseq;`},
	{"src/locale/iconv.c", `c = 0xFFFD;`, `goto subst;`},
	{"src/locale/iconv.c", `(?s)tmpx = iconv(.*?sizeof tmp})\);`, `tmpx = __iconv$1, stop);
		if (tmpx == (size_t)-1) { stop[1] = l; goto ilseq; }`},
	// musl takes up to seconds for one character of GB18030, and gets many wrong (CVE-2026-6042).
	{"src/locale/iconv.c", `(?s)c \+= 128;\s+for \(d=0; d<=c; \).*?c \+= k;\s+}`, `
		extern hidden unsigned __gb18030_character(unsigned, const unsigned short *, size_t);
		if (!(c = __gb18030_character(c, *gb18030, sizeof gb18030 / sizeof **gb18030))) goto ilseq;`},
}

var libcxxEdits = []edit{
	// Programs count on the headers that others include, so C++23 keeps those of C++20.
	{"libcxx/include/*", `(TRANSITIVE_INCLUDES\) && .*_LIBCPP_STD_VER <=) 20`, `$1 23`},
	{"libcxx/include/type_traits", `#endif // _LIBCPP_TYPE_TRAITS`, "#include <cstddef>\n$0"},
	{"libcxx/include/cmath", `#endif // _LIBCPP_CMATH`, "#include <initializer_list>\n#include <stdlib.h>\n$0"},
	{"libcxx/include/expected", `#endif // _LIBCPP_EXPECTED`, "#include <new>\n$0"},
	// CMake would fill this in.
	{"libcxx/include/module.modulemap.in", `@\w+@`, `textual header "__config_site"`},
}

// applyEdits changes the release in dir. An edit that matches nothing is an error.
func applyEdits(edits []edit, dir string) error {
	for _, e := range edits {
		old, matched := regexp.MustCompile(e.old), false
		names, _ := fs.Glob(os.DirFS(dir), e.files)
		for _, name := range names {
			file := filepath.Join(dir, name)
			if info, err := os.Stat(file); err == nil && info.IsDir() {
				continue
			}
			text, err := os.ReadFile(file)
			if err == nil && old.Match(text) {
				matched, err = true, os.WriteFile(file, old.ReplaceAll(text, []byte(e.new)), 0o666)
			}
			if err != nil {
				return err
			}
		}
		if !matched {
			return fmt.Errorf("nothing in %s matches %q", e.files, e.old)
		}
	}
	return nil
}

// hashEdits hashes the edits of the files that match the patterns, or with none, all edits.
func hashEdits(edits []edit, patterns ...string) string {
	var words []string
	for _, e := range edits {
		if patterns == nil || matchesAny(patterns, e.files) {
			words = append(words, e.files, e.old, e.new)
		}
	}
	return hashStrings(words...)
}
