package validate

// access checks a load or a store, and carries it out.
func (s *State) access(op *Op) *Error {
	m, at, size := s.m, s.place(op), int64(op.Size)
	inside := func(low, end int64) bool { return at.within(low, end-size) }
	var loaded value
	if size < m.WordSize && op.Kind == LoadSigned {
		loaded = between(-1<<(8*size-1), 1<<(8*size-1)-1)
	} else if size < m.WordSize {
		loaded = between(0, 1<<(8*size)-1)
	}
	isWord, readOnly := size == m.WordSize, true

	switch {
	case (at.origin == sandbox || at.origin == number && !m.Hosted) && inside(m.Reach.Low, m.Reach.High+1):
		readOnly = false
	case op.Exclusive:
		return broken(Memory, "the address of an exclusive access is not shown to lie in the sandbox")
	case at.origin == thread && inside(-TransferSize, ThreadWordsSize):
		readOnly = false
	case at.origin == stack:
		if !inside(s.facts.sp-m.RedZone, m.FrameLimit) {
			return broken(Frame, "the access lies outside the function's frame and arguments")
		}
		if m.arguments = max(m.arguments, at.high+size); op.Kind == Store {
			return s.storeInFrame(at, size, s.get(op.Dst))
		}
		if isWord && s.facts.slot != 0 && at.is(stack, s.facts.slot) {
			loaded = exactly(returnAddress, 0)
		}
	case at.origin == image && inside(0, m.ImageSize):
		// On arm a misaligned load of pc is unpredictable, so tables and return addresses must be aligned.
		if size == 4 && (isWord || op.Kind == LoadSigned) && at.low%4 == 0 && (at.step >= 2 || at.low == at.high) {
			loaded = value{shape: shape{tableEntry, 63, int32(at.low), int32((at.high-at.low)/4 + 1)}}
		}
	case isWord && at.is(thread, ThreadWordsSize):
		loaded = exactly(services, 0)
	case isWord && at.is(thread, ThreadWordsSize+m.WordSize):
		loaded = exactly(pages, 0)
	case isWord && at.is(thread, ThreadWordsSize+2*m.WordSize):
		loaded = exactly(trap, 0)
	case isWord && at.isExact(services) && at.low%size == 0 && inside(0, ServiceSlots*size):
		loaded = exactly(service, 0)
	case at.origin == pages && inside(0, PageTableSize):
	default:
		return broken(Memory, "the address is not shown to lie in the sandbox, the frame or a table")
	}
	switch {
	case op.Kind != Store:
		return s.set(op.Dst, loaded)
	case readOnly:
		return broken(ReadOnly, "it stores to the image, or to what is the runtime's")
	}
	return nil
}

// storeInFrame keeps track of the one slot that holds the return address, and guards it.
func (s *State) storeInFrame(at value, size int64, stored value) *Error {
	slot := s.facts.slot
	saves := stored.is(returnAddress, 0) && size == s.m.WordSize && at.low == at.high && at.low%size == 0 && at.within(s.facts.sp, -size)
	switch {
	case saves && (slot == 0 || slot == at.low):
		s.facts.slot = at.low
	case slot != 0 && at.low < slot+s.m.WordSize && slot < at.high+size:
		return broken(ReturnAddress, "it may overwrite the return address")
	}
	return nil
}
