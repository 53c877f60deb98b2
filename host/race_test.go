//go:build large

package host_test

import "testing"

// TestRaceDetector also links with cgo, which changes how Go's own signal handler finds a goroutine.
func TestRaceDetector(t *testing.T) {
	modulePath(t, "host")
	command(t, "env", "CGO_ENABLED=1", "go", "test", "-race", "-count=1", "-short", ".", "-built", scratch)
}
