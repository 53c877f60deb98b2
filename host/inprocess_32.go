//go:build 386 || arm

package host

import "errors"

// A module for a 32-bit ISA needs the lowest gigabyte of a process, so New always chooses a server here.

func loadImage([]byte) (uintptr, error)       { return 0, errors.ErrUnsupported }
func unloadImage(uintptr)                     {}
func createInProcess(*Instance, []byte) error { return errors.ErrUnsupported }
