package cc

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// exceptionFlags records -fno-exceptions in an object of C++. Clang says that no call in it throws, as it does of C, but
// another file's exception may pass through, and the link must know.
func (line *ccLine) exceptionFlags(src source) []string {
	for _, flag := range slices.Backward(line.compile) {
		if flag == "-fexceptions" || flag == "-fcxx-exceptions" {
			break
		} else if flag == "-fno-exceptions" && strings.HasPrefix(src.language, "c++") {
			return []string{"-Xclang", "-default-function-attr", "-Xclang", abi.NoExceptionsHint}
		}
	}
	return nil
}
