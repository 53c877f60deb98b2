package flow

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

// A call is not analysed again if an earlier one had the same arguments, and found the same in all that it touched.
// Cryptographic code calls the same few functions on the same temporaries over and over.

type memoKey struct {
	context   *context
	fromScope bool
	args      []value
	guarded   leak.Kinds
}

type memo struct {
	memoKey
	touched       []*object
	before, after []*contents
	result        value
	returns       bool
	effects
}

func (v value) hash() uint64 {
	const prime = 1099511628211
	hash := (uint64(v.number.Low)*prime+uint64(v.number.High))*prime + uint64(v.Taint)
	for _, t := range v.pointees {
		hash = (hash*prime+uint64(t.object.number))*prime + uint64(t.offset.Low)
	}
	return hash
}

func (k memoKey) hash() (hash uint64) {
	for _, v := range k.args {
		hash = hash*31 + v.hash()
	}
	return hash
}

// serves reports whether the memo is of a like call. Each of the user's calls gets its own reports, and each chain of
// calls its own blocks.
func (m *memo) serves(k memoKey) bool {
	a, b := m.context, k.context
	return m.guarded == k.guarded && m.fromScope == k.fromScope && a.isExempt == b.isExempt &&
		(!m.leaks || a.userCall == b.userCall) && (!m.allocates || a == b) &&
		slices.EqualFunc(m.args, k.args, func(v, w value) bool { return v.same(&w) })
}

// recall applies the outcome of an earlier call, if there is one.
func (f *frame) recall(callee *function, k memoKey) *memo {
memos:
	for _, m := range slices.Backward(callee.memos[k.hash()]) {
		if !m.serves(k) {
			continue
		}
		for i, o := range m.touched {
			if f.steps++; !f.peek(f.state.root, o).same(m.before[i]) {
				continue memos
			}
		}
		f.inherit(m.touched, m.effects)
		for i := 0; i < len(m.touched) && m.returns; i++ {
			if m.after[i] != m.before[i] {
				f.state.set(m.touched[i], m.after[i])
			}
		}
		return m
	}
	return nil
}

// remember is called when the caller's state is that after the call.
func (f *frame) remember(call *frame, k memoKey, before state, result value, cost int64) {
	const cheap, mostAlike = 100, 8
	if cost < cheap+4*int64(len(call.touched)) || call.recurses || f.steps > f.deadline {
		return
	}
	f.fork(&f.state) // so that nothing is changed in place any more
	m := &memo{memoKey: k, touched: call.touched, result: result, returns: call.exit != nil, effects: call.effects}
	for _, o := range m.touched {
		m.before, m.after = append(m.before, f.peek(before.root, o)), append(m.after, f.peek(f.state.root, o))
	}
	alike := call.memos[k.hash()]
	call.memos[k.hash()] = append(alike[max(len(alike)+1-mostAlike, 0):], m)
}
