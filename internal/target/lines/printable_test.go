package lines

import (
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

const printableFilter = `
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
typedef uintptr_t word;
#include "toolchain/runtime/core/bytes.c"
int main(void) {
  char *name = NULL, shown[1028];
  size_t room = 0;
  for (ssize_t size; (size = getdelim(&name, &room, 0, stdin)) > 0; puts(shown)) {
    struct text text = TEXT(shown);
    put_printable(&text, (struct reader){(void *)name, (void *)(name + size)});
  }
}`

func TestTheRuntimePrintsTheSame(t *testing.T) {
	if got := Printable("größe \xe0\x82\xa0 \xed\xa0\x80 \u202e \u2066 \u009b"); got != "größe ??? ??? ? ? ?" {
		t.Errorf("got %q", got)
	}
	filter := filepath.Join(t.TempDir(), "filter")
	compile := exec.Command(testenv.Tool(t, "clang"), "-I", testenv.Root(t), "-xc", "-", "-o", filter)
	compile.Stdin = strings.NewReader(printableFilter)
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	names := []string{strings.Repeat("a", 2000), strings.Repeat("€", 400), strings.Repeat("\u202e", 400)}
	for r := rune(1); r <= unicode.MaxRune; {
		var name []rune
		for ; len(name) < 64; r++ {
			name = append(name, r)
		}
		names = append(names, string(name))
	}
	const edges = "a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xf8\xff"
	random := rand.New(rand.NewPCG(1, 0))
	for range 20000 {
		name := make([]byte, 8)
		for i := range name {
			name[i] = edges[random.IntN(len(edges))]
		}
		names = append(names, string(name))
	}
	run := exec.Command(filter)
	run.Stdin = strings.NewReader(strings.Join(names, "\x00") + "\x00")
	out, err := run.Output()
	shown := strings.Split(string(out), "\n")
	if err != nil || len(shown) != len(names)+1 {
		t.Fatalf("%d of %d names came back: %v", len(shown)-1, len(names), err)
	}
	for i, name := range names {
		if want := Printable(name); shown[i] != want {
			t.Fatalf("the runtime shows %+q as %+q, and not as %+q", name, shown[i], want)
		}
	}
}
