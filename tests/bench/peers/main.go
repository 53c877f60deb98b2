// Command peers holds the other ways to call a C library from Go, for `make bench`. It is a module of its own, so that
// the product does not depend on them.
//
//	peers CONTENDER [FILE or JOB] COUNT
package main

import (
	"log"
	"os"

	"github.com/rules-pnacl/pnacl/tests/bench/peers/contest"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: peers CONTENDER [FILE or JOB] COUNT")
	}
	switch name, argument := os.Args[1], os.Args[2]; name {
	case "cgo-empty":
		cgoEmpty()
	case "cgo-work":
		cgoWork(argument)
	case "wazero-instance":
		wazeroInstance(argument)
	case "wazero-work":
		wazeroWork(argument)
	case "modernc-sql":
		contest.Rows(openModerncSQL(), argument)
	case "modernc-lib":
		contest.Rows(openModerncLib(), argument)
	case "ncruces":
		contest.Rows(openNcruces(), argument)
	default:
		log.Fatalf("there is no contender %q", name)
	}
}
