package legalize

import "github.com/rules-pnacl/pnacl/internal/target/abi"

// Lowers reports whether a program may call the intrinsic of that name, as in llvm.ctpop.i32.
func Lowers(symbol string) bool {
	name := intrinsicName(symbol)
	inABI := func(suffix string) bool { return abi.ImportType("llvm."+name+suffix) != nil }
	return hints[name] != nil || expansionOf(name) != nil || isMaths(name) || inABI("") || inABI(".i32") || inABI(".f64") || inABI(".p0")
}
