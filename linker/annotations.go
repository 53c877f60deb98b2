package linker

import (
	"cmp"
	"context"
	"errors"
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

func (l *link) keepThreadStarter(context.Context) error {
	if l.module.Find(marks.ThreadStarter) != nil && marks.Present(l.module) {
		l.exported[marks.ThreadStarter] = true
	}
	return nil
}

func (l *link) prepareSecrets(context.Context) error {
	if l.Secret = cmp.Or(l.Secret, secret.Warn); !slices.Contains(abi.SecretModes, l.Secret) {
		return fmt.Errorf("-fsecret=%s is not known; choose warn, error or linearize", l.Secret)
	}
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
	if l.SecretSARIF != nil {
		err = errors.Join(err, diag.WriteSARIF(l.SecretSARIF, l.secretWarnings, reportsIn(err)))
	}
	if err == nil && l.SecretErrors && len(l.secretWarnings) > 0 {
		return diag.Errorf(diag.Pos{}, "the link warns about secrets, which -Werror makes an error").Note("-Wno-error=secret leaves them warnings")
	}
	return err
}

func (l *link) warnOfSecrets(warnings []*diag.Error) {
	for _, w := range warnings {
		l.warn("%v", w)
	}
	l.secretWarnings = append(l.secretWarnings, warnings...)
}

// reportsIn takes joined errors apart.
func reportsIn(err error) (reports []*diag.Error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			reports = append(reports, reportsIn(part)...)
		}
	} else if report, ok := errors.AsType[*diag.Error](err); ok {
		reports = append(reports, report)
	} else if err != nil {
		reports = append(reports, diag.Errorf(diag.Pos{}, "%v", err))
	}
	return reports
}
