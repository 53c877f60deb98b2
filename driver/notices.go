package driver

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/toolchain"
)

const simdeNotice = "simde.txt"

// listNotices adds to the user's licence files those of the components, and of libc if that is asked for.
func (s *session) listNotices(ctx context.Context, libc bool, components []abi.Component, own []string) (files []string, err error) {
	if libc {
		if files, err = s.libcNotices(ctx); err != nil {
			return nil, err
		}
	}
	files = append(files, own...)
	if !slices.ContainsFunc(components, func(c abi.Component) bool { return c.Name == toolchain.SIMDeName }) ||
		slices.ContainsFunc(files, func(file string) bool { return filepath.Base(file) == simdeNotice }) {
		return files, nil
	}
	tc, err := s.Toolchain()
	if err != nil {
		return nil, err
	}
	license, err := tc.SIMDeLicense(ctx)
	return append(files, license), err
}

func (s *session) libcNotices(ctx context.Context) ([]string, error) {
	sysroot, err := s.SysrootDir(ctx)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(sysroot, "share", "licenses")
	entries, err := os.ReadDir(dir)
	var files []string
	for _, e := range entries {
		files = append(files, filepath.Join(dir, e.Name()))
	}
	return files, err
}
