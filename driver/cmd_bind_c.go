package driver

import (
	"context"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/bind/c"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// bindC needs clang, which builds the host library for each ISA.
var bindC = bindLanguage{c.CheckName, func(s *session, ctx context.Context, library *bind.Library) (*bind.Output, error) {
	tc, err := s.Toolchain()
	if err != nil {
		return nil, err
	}
	return c.Generate(ctx, tc, library)
}, isa.Names()}
