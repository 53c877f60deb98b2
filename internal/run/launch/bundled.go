package launch

import (
	"context"
	"fmt"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// A LibraryRequest says what to take from a bundle.
type LibraryRequest struct {
	Name    string        // which of its libraries
	Targets []*isa.Target // nil for this machine's
	Data    bool
	Notices bool
}

// A Library is what a bundle gives for a LibraryRequest.
type Library struct {
	Name    string
	Modules [][]byte // one for each target
	HasData bool
	DataDir string
	Notices map[string][]byte // by their names, which all end in .txt
}

// IsBundle reports whether name is a URL, or the path of a bundle.
func IsBundle(name string) bool { return webScheme.MatchString(name) || bundle.Is(name) }

// OpenLibrary takes a library from a bundle, here or on a server, by the rules of Prepare. It checks only that a module is for
// its target: whoever reads or loads one validates it.
func (c *Client) OpenLibrary(ctx context.Context, name string, request LibraryRequest) (library *Library, err error) {
	opener := c.forModules()
	opener.takeLibrary = func(ctx context.Context, b *bundle.Bundle) (*Program, error) {
		taken, err := opener.library(ctx, b, request)
		if err != nil {
			return nil, err
		}
		library = taken
		return &Program{Name: taken.Name}, nil
	}
	_, err = opener.Prepare(ctx, name)
	return library, err
}

func (c *Client) library(ctx context.Context, b *bundle.Bundle, request LibraryRequest) (*Library, error) {
	entry, err := b.Library(request.Name)
	if err != nil {
		return nil, err
	}
	if request.Targets == nil {
		target, err := isa.Lookup("host")
		if err != nil {
			return nil, err
		}
		request.Targets = []*isa.Target{target}
	}
	library := &Library{Name: entry.Name, Modules: make([][]byte, len(request.Targets)), HasData: len(b.Data) > 0}
	group, groupCtx := errgroup.WithContext(ctx)
	for i, target := range request.Targets {
		group.Go(func() (err error) {
			library.Modules[i], err = c.machineCode(groupCtx, b, entry, target, func(module []byte) error {
				if target.IsWasm() {
					_, _, err := bundle.ValidWasm(ctx, module)
					return err
				}
				found, err := nexe.TargetOf(module)
				if err == nil && found.Name != target.Name {
					return fmt.Errorf("it is a module for %s, not for %s", found.Name, target.Name)
				}
				return err
			})
			return err
		})
	}
	err = group.Wait()
	if err == nil && request.Data && library.HasData {
		library.DataDir, err = c.data(ctx, b)
	}
	if err == nil && request.Notices {
		library.Notices, err = c.notices(ctx, b)
	}
	return library, err
}

// notices renames what a build might take for source, since they go into the user's project.
func (c *Client) notices(ctx context.Context, b *bundle.Bundle) (_ map[string][]byte, err error) {
	notices := map[string][]byte{}
	for _, f := range b.Notices {
		if f.Path == bundle.SPDXPath || f.Path == bundle.RuntimeNoticePath { // they are about the bundle, and not about a module
			continue
		}
		name := strings.TrimSuffix(path.Base(f.Path), ".txt") + ".txt"
		if _, taken := notices[name]; taken {
			return nil, fmt.Errorf("%s: two of the bundle's notices would both be %s", b.Source.Locate(f.Path), name)
		}
		if notices[name], err = c.fetch(ctx, b, f); err != nil {
			return nil, err
		}
	}
	return notices, nil
}
