package launch

import (
	"context"
	"strconv"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// largePexe is the size from which an optimized translation takes about a second of CPU time.
const largePexe = 256 << 10

// translate calls read only if the cache lacks the translation of pexe.
func (c *Client) translate(ctx context.Context, pexe bundle.File, target *isa.Target, optLevel int, read func() ([]byte, error)) ([]byte, error) {
	toolchain, err := c.Toolchain()
	if err != nil {
		return nil, err
	}
	store := c.Cache
	if toolchain == "" {
		store = nil
	}
	key := func(level int) string {
		return cache.Key([]byte(toolchain), []byte(pexe.SHA256), []byte(target.Label()), []byte(strconv.Itoa(level)))
	}
	if code, ok := store.Get("run", key(optLevel)); ok {
		return code, nil
	}
	read = sync.OnceValues(read)
	translateAt := func(level int) ([]byte, error) {
		return store.Bytes(ctx, "run", key(level), func() ([]byte, error) {
			data, err := read()
			if err != nil {
				return nil, err
			}
			return c.Translate(ctx, bundle.Translation{Program: pexe.Path, Pexe: data, Target: target, OptLevel: level})
		})
	}
	if c.Postpone == nil || store == nil || optLevel == 0 || pexe.Size < largePexe {
		return translateAt(optLevel)
	}
	data, err := read()
	if err != nil {
		return nil, err
	}
	code, err := translateAt(0)
	_, isKept := store.Get("run", key(0)) // if not, no later start would find the better one either
	if err != nil || !isKept || c.Postpone(bundle.Translation{Program: pexe.Path, Pexe: data, Target: target, OptLevel: optLevel}) != nil {
		return translateAt(optLevel)
	}
	c.Tracef("pnacl: running %s at -O0, while -O%d is prepared for the next start", pexe.Path, optLevel)
	return code, nil
}

// fitted is the target for a translation that will run only here.
func (c *Client) fitted(chosen *isa.Target) *isa.Target {
	if c.Target == nil && c.ForThisCPU {
		return isa.BestHere()
	}
	return chosen
}
