package bundle

import (
	"bytes"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"

	"github.com/rules-pnacl/pnacl/internal/abi"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/isa"
	"github.com/rules-pnacl/pnacl/internal/sandbox"
)

// PexeFacts is what the manifest repeats from a pexe. Making a bundle reads them
// from the file, and verifying it reads them again and compares.
type PexeFacts struct {
	Hardening string `yaml:"hardening,omitempty" check:"hardening"` // the choice of -fsecret, if the program has secrets
}

// NexeFacts is the same for a nexe, as it is shipped.
type NexeFacts struct {
	BuildID string `yaml:"build_id" check:"line"`
}

// readPexe checks data against the ABI.
func readPexe(data []byte) (*ir.Module, PexeFacts, error) {
	m, err := abi.ReadPexe(data)
	if err != nil {
		return nil, PexeFacts{}, err
	}
	return m, PexeFacts{Hardening: abi.SecretMode(m)}, nil
}

// readNexe checks that data is a nexe for target.
func readNexe(data []byte, target *isa.Target) (NexeFacts, error) {
	file, actual, err := openNexe(data)
	if err != nil {
		return NexeFacts{}, err
	}
	if actual.Name != target.Name {
		return NexeFacts{}, fmt.Errorf("it is a nexe for %s, not for %s", actual.Name, target.Name)
	}
	id, err := buildID(file)
	return NexeFacts{BuildID: id}, err
}

// compareFacts names the first key on which the manifest and a file disagree.
func compareFacts[Facts PexeFacts | NexeFacts](listed, actual Facts) error {
	fields, keys := yamlFields(reflect.TypeFor[Facts]())
	for i, field := range fields {
		a, b := reflect.ValueOf(listed).FieldByIndex(field.Index), reflect.ValueOf(actual).FieldByIndex(field.Index)
		if !reflect.DeepEqual(a.Interface(), b.Interface()) {
			return fmt.Errorf("the manifest gives %s as %q, but the file has %q", keys[i], fmt.Sprint(a), fmt.Sprint(b))
		}
	}
	return nil
}

// IsELF reports whether data starts like a nexe, or any other native file.
func IsELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

// TargetOf returns the ISA of a nexe.
func TargetOf(nexe []byte) (*isa.Target, error) {
	_, target, err := openNexe(nexe)
	return target, err
}

func openNexe(data []byte) (*elf.File, *isa.Target, error) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, nil, fmt.Errorf("it is not a whole ELF file: %w", err)
	}
	if file.Section(sandbox.Section) == nil {
		return nil, nil, errors.New("it is a native file, but no nexe: build it with pnacl cc")
	}
	for _, t := range isa.Named() {
		if t.Machine == file.Machine && (t.Bits == 64) == (file.Class == elf.ELFCLASS64) {
			return file, t, nil
		}
	}
	return nil, nil, fmt.Errorf("it is a nexe for %v, which this pnacl does not know", file.Machine)
}

func buildID(file *elf.File) (string, error) {
	const header, shortest, longest = 16, 8, 64 // the header is three words and "GNU\0"
	section := file.Section(".note.gnu.build-id")
	if section == nil || section.Size < header+shortest || section.Size > header+longest {
		return "", errors.New("it has no build id")
	}
	note, err := section.Data()
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(note[header:]), nil
}
