package main

/*
#include <dlfcn.h>
#include <stdint.h>

void nothing(void) {}

static void *find_work(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  return library ? dlsym(library, "work") : NULL;
}

static uint32_t call_work(void *work, int scale) { return ((uint32_t (*)(int))work)(scale); }
*/
import "C"

import (
	"log"

	"github.com/rules-pnacl/pnacl/tests/bench/peers/contest"
)

func cgoEmpty() {
	count := contest.Count()
	contest.Time(func() uint64 {
		for range count {
			C.nothing()
		}
		return uint64(count)
	})
}

func cgoWork(path string) {
	work := C.find_work(C.CString(path))
	if work == nil {
		log.Fatalf("%s has no workload", path)
	}
	contest.Time(func() uint64 { return uint64(C.call_work(work, C.int(contest.Count()))) })
}
