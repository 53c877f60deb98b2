package bitcode

import "bytes"

// LauncherStart opens the shell script that may precede a pexe, so that its path starts it. The script ends at the
// first zero byte, and means nothing to a reader of bitcode. The 1 is the version of this format.
const LauncherStart = "#!/bin/sh\n# pexe launcher 1\n"

const longestLauncher = 4096

// CutLauncher parts a file into its launcher, which is empty if it has none, and the rest.
func CutLauncher(data []byte) (launcher, rest []byte) {
	end := 0
	if bytes.HasPrefix(data, []byte(LauncherStart)) {
		end = bytes.IndexByte(data[:min(len(data), longestLauncher)], 0) + 1
	}
	return data[:end:end], data[end:]
}
