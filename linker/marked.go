package linker

import (
	"context"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// checkMarkedFunctions warns of a function that marks a secret and that nothing reaches: silence about it would seem to
// say that it has no leak. An archive is expected to hold more than a program uses.
func (l *link) checkMarkedFunctions(context.Context) error {
	var unreached []*ir.Value
	reached := map[diag.Pos]bool{} // a function may live on as a copy in its callers
	for _, o := range l.objects {
		if !slices.ContainsFunc(o.module.Globals, isOfAnnotation) {
			continue
		}
		for _, f := range o.module.Globals {
			isLive := l.live.has(f)
			if f.Kind != ir.Function || !isLive && (o.fetchedFor != nil || f.Linkage != ir.External && !f.Linkage.IsLocal()) {
				continue
			}
			if err := f.Load(); err != nil {
				return err
			}
			for v := range f.Instructions() {
				if marks.IsSource(v) && isLive {
					reached[v.Pos()] = true
				} else if marks.IsSource(v) {
					unreached = append(unreached, v)
				}
			}
		}
	}
	var warnings []*diag.Error
	isNamed := map[*ir.Global]bool{}
	for _, v := range unreached {
		if f, at := v.Block.Func, v.Pos(); !reached[at] && !isNamed[f] {
			reached[at], isNamed[f] = true, true
			e := diag.Errorf(diag.Pos{File: at.File, Line: at.Line}, "%s marks a secret, but nothing calls it, so it was not checked", sourceNameOf(v))
			e.Rule = "a function that marks a secret was not checked"
			warnings = append(warnings, e.Note("call it from main, or link with --library and export it"))
		}
	}
	l.warnOfSecrets(warnings)
	return nil
}

func sourceNameOf(v *ir.Value) string {
	if frames := v.Loc.Frames(); len(frames) > 0 && frames[0].Function != "" {
		return frames[0].Function
	}
	return v.Block.Func.Name
}
