package js

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/bind"
)

// shimVersion is the one that scripts/npm/package.json has for the tests.
const shimVersion = "0.4.2"

// nameAndVersion is npm's rule for a new package, and then perhaps a version without build metadata, which npm drops.
var nameAndVersion = regexp.MustCompile(`^((?:@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*)` +
	`(?:@((?:0|[1-9]\d*)(?:\.(?:0|[1-9]\d*)){2}(?:-[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?))?$`)

const longestName = 214

// nodeModules would be imported in place of a package of the same name.
var nodeModules = strings.Fields(`assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel
	dns domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
	string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib`)

// CheckName says whether an npm package can have the name, which may end in @VERSION.
func CheckName(name string) error {
	_, err := packageJSON(name)
	return err
}

func packageJSON(given string) ([]byte, error) {
	parts := nameAndVersion.FindStringSubmatch(given)
	if parts == nil || len(parts[1]) > longestName || parts[1] == "node_modules" {
		return nil, fmt.Errorf("%q cannot be the name of an npm package, such as png, @scope/png or png@1.6.0", given)
	}
	if slices.Contains(nodeModules, parts[1]) {
		return nil, fmt.Errorf("Node.js would import its own module in place of a package named %q", parts[1]) //nolint:staticcheck // a name
	}
	return fmt.Appendf(nil, `{ "//": %q,
  "name": %q,
  "version": %q,
  "description": "A C library, as WebAssembly with typed bindings",
  "license": "SEE LICENSE IN licenses",
  "type": "module",
  "sideEffects": false,
  "exports": {
    ".": { "types": "./index.d.ts", "default": "./index.js" },
    "./%[4]s": "./%[4]s"
  },
  "files": ["index.js", "index.d.ts", "library.js", "%[4]s", "runtime", "licenses"],
  "engines": { "node": ">=20.16" },
  "dependencies": { "@bjorn3/browser_wasi_shim": %[5]q }
}
`, bind.Marker, parts[1], cmp.Or(parts[2], "0.0.0"), moduleFile, shimVersion), nil
}
