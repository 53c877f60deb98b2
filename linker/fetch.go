package linker

// A symbol that is needed and has no definition takes the first member that offers it, wherever that member's archive
// stands. Of the members that are wanted at one time the earliest goes first, as it does for a linker that reads its
// archives in order. So a weak default in a late member does not keep out the real thing in an early one.

import "container/heap"

// A request asks for a member because of one symbol.
type request struct {
	member *member
	symbol *symbol
	by     *object // nil for the link itself
}

// offer records that m defines s, unless an earlier member does.
func (s *symbol) offer(m *member) {
	if s.first == nil {
		s.first = m
	}
	if s.inLibc == nil && m.libc {
		s.inLibc = m
	}
}

// need records a reference to s that is not weak. What libc needs of itself takes nothing out of other archives.
func (t *symbolTable) need(s *symbol, by *object) {
	s.needed = true
	m := s.first
	if by != nil && by.libc && s.inLibc != nil {
		m = s.inLibc
	}
	if r := (request{m, s, by}); m != nil && m != s.requested && r.isStillWanted() {
		s.requested = m
		heap.Push(&t.pending, r)
	}
}

// isStillWanted reports whether the member is still in its archive, and may have a better definition than the symbol has.
func (r request) isStillWanted() bool {
	switch s := r.symbol; {
	case r.member.module != nil:
		return false
	case r.member.libc:
		return s.strength <= spare || s.strength == common
	default:
		return s.strength <= spare || s.object.libc || s.object.shared && r.member.position < s.object.position
	}
}

// fetchMembers adds members of archives until no needed symbol is on offer.
func (l *link) fetchMembers() error {
	t := l.symbols
	for len(t.pending) > 0 {
		r := heap.Pop(&t.pending).(request)
		if !r.isStillWanted() {
			continue
		}
		o := &r.member.object
		o.fetchedFor = &r
		if err := o.read(); err != nil {
			return err
		}
		l.objects = append(l.objects, o)
		t.addObject(o)
	}
	return nil
}

// requests is a heap in the order of the members.
type requests []request

func (q requests) Len() int           { return len(q) }
func (q requests) Less(i, j int) bool { return q[i].member.index < q[j].member.index }
func (q requests) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *requests) Push(r any)        { *q = append(*q, r.(request)) }

func (q *requests) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
