package monitor

import (
	"errors"

	"github.com/rules-pnacl/pnacl/internal/annotation/gdbremote"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

const chunkSize = gdbremote.MaxTransfer

// memory is the sandbox at one stop. It keeps what was read, for \old.
type memory struct {
	debugger *gdbremote.Client
	chunks   map[uint32][]byte
}

func newMemory(debugger *gdbremote.Client) *memory { return &memory{debugger, map[uint32][]byte{}} }

func (m *memory) read(address uint32, into []byte) error {
	end := uint64(address) + uint64(len(into))
	if end > abi.MemorySize {
		return errors.New("which is outside the sandbox")
	}
	for start := address - address%chunkSize; uint64(start) < end; start += chunkSize {
		if m.chunks[start] == nil {
			chunk := make([]byte, chunkSize)
			if err := m.debugger.Read(uint64(start), chunk); err != nil {
				return err
			}
			m.chunks[start] = chunk
		}
	}
	return m.recall(address, into)
}

// recall serves after the program has gone on.
func (m *memory) recall(address uint32, into []byte) error {
	for i := range into {
		at := address + uint32(i)
		chunk := m.chunks[at-at%chunkSize]
		if chunk == nil {
			return errors.New("which could not be read, or foreseen, at the entry")
		}
		into[i] = chunk[at%chunkSize]
	}
	return nil
}
