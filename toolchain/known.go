package toolchain

import "slices"

// addKnownLibraries serves the libraries that have no choice for a system like this one.
// Each file of libc/known ends the header of its name. It lies outside that header's guard, and acts only when
// such a library's configuration includes it. Neither libc nor libc++ is built with these lines.
func addKnownLibraries(installed tree) error {
	known := tree{}
	err := known.add("include", portFS, "libc/known")
	for name, text := range known {
		installed[name] = slices.Concat(installed[name], []byte("\n"), text)
	}
	return err
}
