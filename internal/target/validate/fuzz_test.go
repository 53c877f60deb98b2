package validate

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"
)

// FuzzCheck gives the validator any bytes as an image. FuzzReadModule, in package nexe, starts from the file around it.
func FuzzCheck(f *testing.F) {
	for _, isa := range slices.Sorted(maps.Keys(ISAs)) {
		for _, p := range assemblePrograms(f, isa) {
			if p.rule == "" {
				f.Add(p.image)
			}
		}
	}
	f.Fuzz(func(t *testing.T, image []byte) {
		original := bytes.Clone(image)
		_, err := Check(image)
		requireSameInParts(t, image, err)
		if !bytes.Equal(image, original) {
			t.Fatal("the image has changed")
		}
		if err == nil {
			return
		}
		refusal, ok := errors.AsType[*Error](err)
		if !ok || refusal.Rule != Layout && (len(refusal.Bytes) == 0 || !bytes.HasPrefix(image[refusal.At:], refusal.Bytes)) {
			t.Fatalf("the error names no instruction of the image: %v", err)
		}
	})
}
