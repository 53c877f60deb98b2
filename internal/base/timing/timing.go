// Package timing records where a build's time went, for --time-report.
package timing

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// Report sums the time of named phases. Phases that run in parallel each count in full.
type Report struct {
	start  time.Time
	mu     sync.Mutex
	phases []*phase
}

type phase struct {
	name  string
	runs  int
	total time.Duration
}

type contextKey struct{}

// Start returns a context under which phases are recorded in the report.
func Start(ctx context.Context) (context.Context, *Report) {
	r := &Report{start: time.Now()}
	return context.WithValue(ctx, contextKey{}, r), r
}

// Phase starts a phase, and returns the function that ends it. Without a report it does nothing.
func Phase(ctx context.Context, name string) (end func()) {
	r, ok := ctx.Value(contextKey{}).(*Report)
	if !ok {
		return func() {}
	}
	p, start := r.find(name), time.Now()
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		p.runs++
		p.total += time.Since(start)
	}
}

func (r *Report) find(name string) *phase {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.phases {
		if p.name == name {
			return p
		}
	}
	r.phases = append(r.phases, &phase{name: name})
	return r.phases[len(r.phases)-1]
}

// A Total is the sum of one phase's runs.
type Total struct {
	Name string
	Runs int
	Time time.Duration
}

// Totals lists the phases, for the report of another process.
func (r *Report) Totals() (totals []Total) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.phases {
		totals = append(totals, Total{p.name, p.runs, p.total})
	}
	return totals
}

// Add records the phases of another process. Without a report it does nothing.
func Add(ctx context.Context, totals []Total) {
	const most = 1000 // that process need not be sound
	r, ok := ctx.Value(contextKey{}).(*Report)
	for i := 0; ok && i < min(len(totals), most); i++ {
		p := r.find(totals[i].Name)
		r.mu.Lock()
		p.runs, p.total = p.runs+totals[i].Runs, p.total+totals[i].Time
		r.mu.Unlock()
	}
}

// Write prints the phases in the order in which they began.
func (r *Report) Write(w io.Writer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var text strings.Builder
	fmt.Fprintf(&text, "%9s %5s  %s\n", "seconds", "runs", "phase")
	for _, p := range r.phases {
		fmt.Fprintf(&text, "%9.3f %5d  %s\n", p.total.Seconds(), p.runs, p.name)
	}
	fmt.Fprintf(&text, "%9.3f %5s  %s\n", time.Since(r.start).Seconds(), "", "elapsed")
	_, err := io.WriteString(w, text.String())
	return err
}
