package cc

import "slices"

// framePointerFlags records -fomit-frame-pointer in the object. To clang it is only the default, but the translator must
// know of it, since -g otherwise keeps frame pointers.
func (line *ccLine) framePointerFlags() []string {
	for _, flag := range slices.Backward(line.compile) {
		switch flag {
		case "-fno-omit-frame-pointer":
			return nil
		case "-fomit-frame-pointer":
			return []string{"-Xclang", "-default-function-attr", "-Xclang", "frame-pointer=none"}
		}
	}
	return nil
}
