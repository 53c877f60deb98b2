package driver

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
)

// A subject is a file or a bundle that a command examines, here or on a server.
type subject struct {
	name    string
	timeout time.Duration
}

func (s *subject) addFlags(cmd *cobra.Command) {
	s.timeout = defaultNetworkTimeout
	cmd.Flags().Var((*timeLimit)(&s.timeout), "network-timeout", "give up on a server that stalls for `TIME`")
}

// String leaves out the secrets that a URL may hold.
func (s subject) String() string { return launch.Describe(s.name) }

func (s subject) isBundle() bool { return launch.IsBundle(s.name) && !launch.IsServedFile(s.name) }

func (s subject) withBundle(ctx context.Context, use func(*bundle.Bundle) error) error {
	if launch.IsURL(s.name) {
		return launch.WithServed(ctx, s.name, s.timeout, use)
	}
	return bundle.With(ctx, s.name, use)
}

func (s *session) readSubject(ctx context.Context, file subject) ([]byte, error) {
	if launch.IsURL(file.name) {
		return launch.ReadServed(ctx, file.name, file.timeout)
	}
	return s.ReadInput(file.name)
}
