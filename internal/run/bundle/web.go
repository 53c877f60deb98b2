package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/run/web"
)

// WebOptions says what a bundle for wasm32 holds for browsers.
type WebOptions struct {
	Loader bool   `yaml:"web,omitempty"`
	Page   string `yaml:"page,omitempty"` // a folder of the user's, in place of our page
}

// listPage lists the user's page, whose files go to the top of the bundle.
func (b *Builder) listPage(out Output) (fileList, error) {
	o := b.Web
	if o.Page == "" {
		return nil, nil
	} else if !o.Loader {
		return nil, errors.New("a page needs the loader; leave out --page or --web=false")
	}
	if info, err := os.Stat(filepath.Join(o.Page, web.Index)); err != nil || info.IsDir() {
		return nil, fmt.Errorf("the page must be a folder with an %s, and %s is not", web.Index, o.Page)
	}
	w := dataWalk{list: fileList{}}
	if err := w.addTree(".", o.Page, nil); err != nil {
		return nil, err
	}
	if len(w.leftOut) > 0 {
		out.Logf("pnacl: note: left out of the page as private: %s", abridge(w.leftOut))
	}
	return w.list, cmp.Or(w.list.refuseOutput(out.Path), checkDebugDir(b.DebugDir, out.Path, w.list))
}

// addWeb stages the loader and a page, for a bundle that has just got wasm32. Libraries alone need them only for a page of the user's.
func (b *Builder) addWeb(ctx context.Context, s stage, m *Manifest, page fileList, logf func(string, ...any)) error {
	if !b.Web.Loader || page == nil && len(m.Programs) == 0 {
		return nil
	}
	loader, err := web.Files(ctx, b.Downloads, page == nil)
	if err != nil {
		return fmt.Errorf("%w\n  only a browser needs it, and --web=false leaves it out", err)
	}
	taken := ownNames()
	for _, f := range m.Files() {
		top, _, _ := strings.Cut(f.Path, "/")
		taken[top] = true
	}
	for _, to := range slices.Sorted(maps.Keys(page)) {
		top, _, _ := strings.Cut(to, "/")
		if taken[top] || slices.Contains([]string{web.Folder, DataFolder, debugFolder, launcherFolder}, top) || rank(top) >= 0 {
			return fmt.Errorf("%s cannot be part of the page, since the bundle uses the name %s; rename it", page[to], top)
		}
	}
	if m.Web, err = s.addFiles(ctx, page); err != nil {
		return err
	}
	for _, to := range slices.Sorted(maps.Keys(loader)) {
		file, err := s.put(to, loader[to])
		if err != nil {
			return err
		}
		m.Web = append(m.Web, file)
	}
	m.Format = secondFormat
	for _, p := range m.Programs {
		if p.Nexe(threadedWasm) != nil {
			logf("pnacl: note: in a browser, %s cannot start a thread", p.Name)
		}
	}
	return nil
}

func (m *Manifest) hasWasm() bool {
	return slices.ContainsFunc(m.entries(), func(e Entry) bool { return e.Nexe(plainWasm) != nil })
}
