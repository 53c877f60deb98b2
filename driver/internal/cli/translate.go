package cli

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/rules-pnacl/pnacl/translator"
)

// Translate translates with the session's toolchain, within its -j.
func (s *Session) Translate(ctx context.Context, pexe []byte, options translator.Config) ([]byte, error) {
	tc, err := s.Toolchain()
	if err != nil {
		return nil, err
	}
	collectLessOften()
	options.Toolchain, options.Jobs, options.NoCache = tc, s.translatorJobs(), s.NoShardCache
	return translator.Translate(ctx, pexe, options)
}

// Most of what a translation allocates stays live, so frequent collections cost time and free little.
var collectLessOften = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
})

// TranslationTitle is the line that -### prints for a translation.
func TranslationTitle(options translator.Config) string {
	return fmt.Sprintf("translate --arch %s -O%d", options.Arch, options.OptLevel)
}
