package secrets

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func TestPublicCodePaysNothing(t *testing.T) {
	testenv.Long(t)
	const source, allowed = "testdata/public.c", 1.02
	tracer := testenv.NewTracer(t)
	for _, flags := range share([][]string{{"-fsecret=linearize", "-DSHARED"}}, [][]string{{"-fsecret=linearize", "-DSHARED"}, {"-fsecret=warn"}}) {
		flags = append(flags, "-O2")
		usual, marked := translate(t, pexe(t, source, append(flags, "-DUNPROTECTED")...), "x86-64"), translate(t, pexe(t, source, flags...), "x86-64")
		for _, work := range []string{"function", "loop", "libc", "shared"} {
			want, answer := tracer.Run(t, "qemu-x86_64", input(2), usual, work)
			got, same := tracer.Run(t, "qemu-x86_64", input(2), marked, work)
			ratio := float64(got.Instructions) / float64(want.Instructions)
			if t.Logf("%s, %s: %.3f of the usual %d instructions", flags[0], work, ratio, want.Instructions); ratio > allowed || answer != same {
				t.Errorf("%s, %s: it takes more than %v times as many, or its answer %x is not %x", flags[0], work, allowed, same, answer)
			}
		}
	}
}
