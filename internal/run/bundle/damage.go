package bundle

import (
	"errors"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// ErrDamaged matches the errors that say that a bundle's files are not whole, or do not belong together.
// That is how one looks while it is being uploaded.
var ErrDamaged = errors.New("the bundle is damaged")

var errTooNew = errors.New("the format is newer than this pnacl")

// A kindError keeps its own message, and also matches kind.
type kindError struct {
	error
	kind error
}

func (e kindError) Is(target error) bool { return target == e.kind }
func (e kindError) Unwrap() error        { return e.error }

// Damaged makes err match ErrDamaged.
func Damaged(err error) error { return kindError{err, ErrDamaged} }

// damage is Damaged, with advice.
func damage(err *diag.Error) error {
	return Damaged(err.Note("the bundle is damaged, was changed after it was made, or is not all uploaded yet"))
}
