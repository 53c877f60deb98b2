package launch

// If a server is down or an update is half uploaded, a client runs the release that it last ran. A server can fake both, so
// that must gain it nothing: the copy passes the same checks as a download, the user is always told, and a signed release
// that was announced is not forgotten.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// mayPass reports whether err is one that waiting may cure. A missing entry is not: that is how a release is withdrawn.
func (v *visit) mayPass(err error) bool {
	_, down := errors.AsType[outage](err)
	_, absent := errors.AsType[missing](err)
	return down || errors.Is(err, bundle.ErrDamaged) || absent && v.accepted
}

// fallBack replays the last good visit, after v has failed with cause.
func (v *visit) fallBack(ctx context.Context, cause error) (*visit, *Program, error) {
	c := v.client
	replay := c.newVisit(v.entry) // the files of two visits must not mix
	if replay.offline, replay.files = true, v.last(); len(replay.files) == 0 || c.Forget || c.NoFallback {
		return nil, nil, cause
	}
	program, err := c.fromServer(ctx, replay)
	if err != nil {
		return nil, nil, errors.Join(cause, fmt.Errorf("nor can the copy from the last visit run: %w", err))
	}
	which := ""
	if replay.release != nil {
		which = fmt.Sprint(", ", replay.release)
	}
	c.Warnf("pnacl: warning: %v\n  running the copy from the last visit%s", cause, which)
	return replay, program, nil
}

// recordAwaited remembers a signed release that could not be had. Without that, a server could then offer the old one in silence.
func (v *visit) recordAwaited(ctx context.Context) {
	if !v.accepted || len(v.release.Signers) == 0 {
		return
	}
	unlock, err := v.history.lock(ctx)
	if err != nil {
		return // finish warns of it
	}
	defer unlock()
	if last, _ := v.lastRelease(); last != nil && isHigher(v.release.Version, last.Version) && isHigher(v.release.Version, last.Awaited) {
		last.Awaited = v.release.Version
		if err := v.history.store(last); err != nil {
			v.client.Warnf("pnacl: warning: cannot record that %v was offered: %v", v.release, err)
		}
	}
}

// checkWhole catches an update's manifest that is cut short between two items, if no signature does.
func (v *visit) checkWhole(ctx context.Context, b *bundle.Bundle) error {
	text, served := v.files[bundle.ManifestName]
	if !served || v.offline || len(v.release.Signers) > 0 {
		return nil
	}
	if last := v.last()[bundle.ManifestName]; last == nil || bytes.Equal(last, text) {
		return nil
	}
	if err := b.CheckSums(ctx); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
