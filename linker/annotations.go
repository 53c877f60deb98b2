package linker

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/secret"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func (l *link) matchAnnotations(context.Context) error {
	warnings, err := annotation.Unattached(l.module)
	for _, w := range warnings {
		l.warn("%v", w)
	}
	return err
}

func (l *link) prepareSecrets(context.Context) error {
	if l.Secret = cmp.Or(l.Secret, secret.Warn); !slices.Contains(abi.SecretModes, l.Secret) {
		return fmt.Errorf("-fsecret=%s is not known; choose warn, error or linearize", l.Secret)
	}
	marks.HideConstants(l.module)
	marks.BeforeOpt(l.module, l.Secret == secret.Linearize)
	return nil
}

func (l *link) trackSecrets(context.Context) error {
	warnings, costs, err := secret.Check(l.module, l.Secret)
	l.warnOfSecrets(warnings)
	for _, cost := range costs {
		if l.Log != nil {
			_, _ = fmt.Fprintf(l.Log, "pnacl: note: %v\n", cost)
		}
	}
	return err
}

func (l *link) warnOfSecrets(warnings []*diag.Error) {
	for _, w := range warnings {
		l.warn("%v", w)
	}
	l.secretWarnings = append(l.secretWarnings, warnings...)
}
