package launch

import (
	"context"
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// Module translates a library pexe for this machine, through the cache.
func (c *Client) Module(ctx context.Context, name string, pexe []byte) ([]byte, error) {
	target, err := c.choose(&bundle.Program{})
	if err != nil {
		return nil, err
	}
	return c.forModules().translate(ctx, bundle.Describe(name, pexe), target, c.OptLevel, func() ([]byte, error) { return pexe, nil })
}

// forModules has cache keys of its own, so that Prepare never takes a module for a nexe.
func (c *Client) forModules() *Client {
	apart := *c
	apart.Toolchain = func() (string, error) {
		identity, err := c.Toolchain()
		if identity != "" {
			identity += " module"
		}
		return identity, err
	}
	return &apart
}

// HostOptions gives a library the grants, but for the time limit, which belongs in its context.
func (g Grants) HostOptions() (options []host.Option, err error) {
	variables, err := passedVariables(g.Env)
	if err != nil {
		return nil, err
	}
	for _, request := range g.Env {
		if strings.HasPrefix(request, "PNACL_") {
			return nil, fmt.Errorf("--env %s: a library cannot be given a variable whose name starts with PNACL_", request)
		}
	}
	for _, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); name != "" && !strings.HasPrefix(name, "PNACL_") {
			options = append(options, host.WithEnv(name, value))
		}
	}
	for _, grants := range [][]string{g.Dirs, g.ReadOnlyDirs} {
		if _, err := grantList(grants); err != nil {
			return nil, err
		}
	}
	for _, grant := range g.Dirs {
		options = append(options, host.WithDirAt(splitGrant(grant)))
	}
	for _, grant := range g.ReadOnlyDirs {
		options = append(options, host.WithReadOnlyDirAt(splitGrant(grant)))
	}
	for _, grant := range g.Connect {
		options = append(options, host.WithConnect(grant))
	}
	for _, grant := range g.Listen {
		options = append(options, host.WithListen(grant))
	}
	if g.MaxMemory > 0 {
		options = append(options, host.WithMemoryLimit(int64(g.MaxMemory)))
	}
	return options, nil
}
