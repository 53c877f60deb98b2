// Pnacl compiles C and C++ to portable bitcode, and translates that to
// sandboxed native executables. Run "pnacl --help" for its commands.
package main

import (
	"os"

	"github.com/rules-pnacl/pnacl/driver"
)

func main() {
	os.Exit(driver.Main(os.Args))
}
