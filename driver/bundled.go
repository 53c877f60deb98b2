package driver

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
)

// bundledLibrary holds the flags with which call and bind take a library from a bundle.
type bundledLibrary struct {
	name               string
	trust              []string
	forget, noFallback bool
}

func (o *bundledLibrary) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.name, "library", "", "take the bundle's library `NAME`")
	addTrustFlag(cmd, &o.trust)
	cmd.Flags().BoolVar(&o.forget, "forget", false, "take what the URL offers, even if a newer release came from it before")
	cmd.Flags().BoolVar(&o.noFallback, "no-fallback", false, "fail rather than take the last release, if the server is down or an update is not whole")
}

// refuse is for a file that is no bundle.
func (o *bundledLibrary) refuse(file string) error {
	if o.name != "" || len(o.trust) > 0 {
		return fmt.Errorf("%s is no bundle, which --trust and --library need", file)
	}
	return nil
}

func (s *session) openLibrary(ctx context.Context, o *bundledLibrary, name string, request launch.LibraryRequest) (_ *launch.Library, err error) {
	client := &launch.Client{
		Timeout: defaultNetworkTimeout, HistoryDir: launch.HistoryDir(), Forget: o.forget, NoFallback: o.noFallback,
		Toolchain: s.translatorIdentity, Translate: s.translateForBundle,
		Warnf: s.Logf, Tracef: func(string, ...any) {},
	}
	if s.Verbose {
		client.Tracef = s.Logf
	}
	if client.Trust, err = readTrust(o.trust); err != nil {
		return nil, err
	}
	client.Cache, _ = cache.Open() // without one, all the work is done again
	request.Name = o.name
	return client.OpenLibrary(ctx, name, request)
}
