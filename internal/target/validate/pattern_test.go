package validate

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
)

// nearPatterns shapes random bytes: most match some pattern or miss it by a bit, and many have a field of zeros or ones.
func nearPatterns(tables ...*patterns) func(*rand.Rand, []byte) {
	var all []compiledPattern
	for _, table := range tables {
		for _, p := range slices.Concat(table.byKey()[:]...) {
			if !slices.ContainsFunc(all, func(q compiledPattern) bool { return q.mask == p.mask && q.value == p.value }) {
				all = append(all, p)
			}
		}
	}
	return func(r *rand.Rand, code []byte) {
		i, p := encoding(r.Uint32()), all[r.IntN(len(all))]
		switch field := encoding(31) << r.IntN(21); r.IntN(4) {
		case 0:
			i |= field
		case 1:
			i &^= field
		}
		switch r.IntN(4) {
		case 0:
		case 1:
			i = (i&^p.mask | p.value) ^ 1<<r.IntN(32)
		default:
			i = i&^p.mask | p.value
		}
		binary.LittleEndian.PutUint32(code, uint32(i))
	}
}
