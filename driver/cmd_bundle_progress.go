package driver

import (
	"context"
	"os"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// showProgress gives each of b's translations a line on the terminal, if there is one.
func (s *session) showProgress(b *bundle.Builder) (stop func()) {
	if terminal, ok := s.Stderr.(*os.File); !ok || !term.IsTerminal(int(terminal.Fd())) || s.Verbose {
		return func() {}
	}
	progress := sync.OnceValue(func() *mpb.Progress { return mpb.New(mpb.WithOutput(s.Stderr), mpb.WithWidth(1)) })
	translate := b.Translate
	b.Translate = func(ctx context.Context, t bundle.Translation) ([]byte, error) {
		bar := progress().New(1, mpb.SpinnerStyle(), mpb.BarFillerOnComplete("done"), mpb.BarFillerOnAbort("stopped"),
			mpb.PrependDecorators(decor.Name("translating "+t.Label(), decor.WCSyncWidthR)),
			mpb.AppendDecorators(decor.Elapsed(decor.ET_STYLE_GO)))
		nexe, err := translate(ctx, t)
		if err != nil {
			bar.Abort(false)
		} else {
			bar.Increment()
		}
		return nexe, err
	}
	return func() { progress().Wait() }
}
