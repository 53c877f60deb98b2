package cli

import "fmt"

// Version is the release of the toolchain. It does not name the commit, so
// that every checkout of the same sources builds the same driver.
const Version = "0.1.0"

// PrintToolVersion answers a tool's --version.
func (s *Session) PrintToolVersion(tool string) error {
	_, err := fmt.Fprintf(s.Stdout, "pnacl %s %s\n", tool, Version)
	return err
}
