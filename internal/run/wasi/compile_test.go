package wasi

import (
	"strings"
	"testing"
)

// The engine alone would ask for hundreds of gigabytes, and end the process.
func TestValidateRefusesHugeCount(t *testing.T) {
	err := Validate(t.Context(), []byte("\x00asm\x01\x00\x00\x00\x0a\x05\xff\xff\xff\xff\x0f"))
	if err == nil || !strings.HasPrefix(err.Error(), "it is not a valid WebAssembly module: its list of functions") {
		t.Errorf("got %v", err)
	}
}
