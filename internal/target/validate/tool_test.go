package validate_test

import (
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// testenv imports the validator, so the tests within that package cannot import it.
func init() { validate.FindTool = testenv.Tool }
