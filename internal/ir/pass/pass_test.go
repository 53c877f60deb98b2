package pass

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

type job struct {
	module *ir.Module
	log    []string
}

func (j *job) IR() *ir.Module { return j.module }

func newJob() *job {
	m := &ir.Module{}
	for _, name := range []string{"f", "g"} {
		(&ir.Builder{Block: m.Add(ir.NewGlobal(ir.Function, name, ir.Func(ir.Void))).Define()}).Return(nil)
	}
	return &job{module: m}
}

func step(name string, do func(*job)) Pass[*job] {
	return Pass[*job]{Name: name, Run: func(j *job, _ context.Context) error {
		if j.log = append(j.log, name); do != nil {
			do(j)
		}
		return nil
	}}
}

func nested(name string, inner ...Pass[*job]) Pass[*job] {
	return Pass[*job]{Name: name, Run: func(j *job, ctx context.Context) error { return Run(ctx, j, inner) }}
}

func TestOrderPrintingAndTiming(t *testing.T) {
	j, refusal, skipped := newJob(), errors.New("refused"), step("skipped", nil)
	skipped.When = func(*job) bool { return false }
	ctx, report := timing.Start(Within(t.Context(), "stage"))
	ctx = With(ctx, &Options{
		PrintBefore: []string{"inner"}, PrintAfter: []string{"two-words", "skipped", "refuse"},
		Print: func(_ context.Context, title string, _ *ir.Module) error {
			j.log = append(j.log, title)
			return nil
		},
	})
	err := Run(ctx, j, []Pass[*job]{
		step("two Words", nil), skipped, nested("outer", step("inner", nil)),
		{Name: "refuse", Run: func(*job, context.Context) error { return refusal }}, step("late", nil),
	})
	want := []string{"two Words", "after stage: two Words", "before stage: outer: inner", "inner"}
	if !errors.Is(err, refusal) || !slices.Equal(j.log, want) {
		t.Errorf("got %q and %v, want %q and the refusal", j.log, err, want)
	}
	var times strings.Builder
	if err := report.Write(&times); err != nil || !strings.Contains(times.String(), "stage: outer: inner\n") || strings.Contains(times.String(), "skipped") {
		t.Errorf("%v, with the report:\n%s", err, &times)
	}
}

func crashInG(j *job) {
	for f := range j.module.EachFunction() {
		if f.Name == "g" {
			f.Rewrite(func(_ *ir.Builder, v *ir.Value) *ir.Value { return v.Args[3] })
		}
	}
}

func TestPanicNamesPassAndFunction(t *testing.T) {
	err := Run(t.Context(), newJob(), []Pass[*job]{nested("outer", step("faulty", crashInG))})
	for _, want := range []string{`the pass "outer: faulty" crashed in function g: runtime error: index out of range`, "please report it", "pass.crashInG"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
	err = Run(t.Context(), newJob(), []Pass[*job]{step("faulty", func(*job) { panic("oh") })})
	if err == nil || !strings.Contains(err.Error(), `the pass "faulty" crashed: oh`) {
		t.Errorf("outside a function: %v", err)
	}
}

func TestVerifyingNamesThePassThatBrokeTheIR(t *testing.T) {
	passes := []Pass[*job]{step("good", nil), step("bad", func(j *job) { j.module.Find("g").Blocks[0].Values = nil }), step("late", nil)}
	if err := Run(t.Context(), newJob(), passes); err != nil {
		t.Errorf("checked without being asked: %v", err)
	}
	if err := Run(Verifying(t.Context()), newJob(), passes); err == nil || !strings.Contains(err.Error(), `after the pass "bad": malformed IR in g`) {
		t.Errorf("got %v", err)
	}
}

func TestCancelStopsBetweenPasses(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	j := newJob()
	if err := Run(ctx, j, []Pass[*job]{step("a", func(*job) { cancel() }), step("b", nil)}); !errors.Is(err, context.Canceled) || len(j.log) != 1 {
		t.Errorf("ran %q, with the error %v", j.log, err)
	}
}
