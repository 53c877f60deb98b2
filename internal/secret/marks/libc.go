package marks

import (
	"slices"
	"strings"
)

// The parts of libc that are modelled and not analysed: each of their calls is then a context of its own.
var (
	allocators = []string{
		"malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "free",
		// In libc, those are aliases of these.
		"__libc_malloc", "__libc_calloc", "__libc_realloc", "__libc_aligned_alloc", "__libc_free",
	}
	copiers = []string{"memcpy", "memmove", "memset"}
	mappers = []string{"mmap", "__mmap"}
)

// IsOfCXXLibrary recognizes the C++ library's names. Its containers allocate many calls deep, all in one place, so a mark
// on the data of one would speak of all.
func IsOfCXXLibrary(name string) bool {
	return strings.HasPrefix(name, "_ZNSt") || strings.HasPrefix(name, "_Zn")
}

// IsModelled reports whether the analysis knows a function by its name, which a pexe with secrets must so keep.
func IsModelled(name string) bool { return mustStayCall(name) || IsOfCXXLibrary(name) }

func mustStayCall(name string) bool {
	return IsAllocator(name) || IsCopier(name) || IsMapper(name) || IsThreadStarter(name)
}

// IsAllocator reports whether a function gives out or takes back a block of the heap.
func IsAllocator(name string) bool { return slices.Contains(allocators, name) }

// IsFailure reports whether a function only says that the program has gone wrong, and ends it.
func IsFailure(name string) bool {
	return name == "__assert_fail" || name == "abort" || name == "_ZSt9terminatev" || strings.Contains(name, "__libcpp_verbose_abort")
}

// IsCopier reports whether a function copies or fills memory.
func IsCopier(name string) bool { return slices.Contains(copiers, name) }

// ThreadStarter is pthread_create. It must keep its parameters, since the analysis takes it to call the third with the fourth.
const ThreadStarter = "__pthread_create"

// IsThreadStarter reports whether a function is that one.
func IsThreadStarter(name string) bool { return name == ThreadStarter }

// IsMapper reports whether a function maps pages. It is analysed, and each call also has an object of its own.
func IsMapper(name string) bool { return slices.Contains(mappers, name) }
