package validate

import "sync"

// An encoding is the bits of an instruction of at most 32.
type encoding uint32

// field returns the bits from high down to low.
func (i encoding) field(high, low uint) int64 {
	return int64(uint32(i) << (31 - high) >> (31 - high + low))
}

// signed is field, with the highest bit as the sign.
func (i encoding) signed(high, low uint) int64 {
	return int64(int32(i) << (31 - high) >> (31 - high + low))
}

func (i encoding) has(bit uint) bool { return i>>bit&1 != 0 }

// A pattern is a row of a manual's table of encodings. In bits, 0 and 1 must match, spaces part the fields, and any other
// character stands for one free bit. The meaning adds the operations, or refuses; if it is nil, it always refuses.
type pattern struct {
	bits    string
	meaning func(d *Decoder, i encoding) bool
}

// patterns finds the first pattern that matches. It tries only those that fit the byte that key picks from an instruction.
type patterns struct {
	key   func(encoding) uint8
	byKey func() *[256][]compiledPattern // made on first use, since most processes meet only one ISA
}

type compiledPattern struct {
	mask, value encoding
	meaning     func(d *Decoder, i encoding) bool
}

func compilePatterns(key func(encoding) uint8, list []pattern) *patterns {
	return &patterns{key, sync.OnceValue(func() *[256][]compiledPattern { return indexPatterns(key, list) })}
}

func indexPatterns(key func(encoding) uint8, list []pattern) *[256][]compiledPattern {
	var byKey [256][]compiledPattern
	for _, p := range list {
		c := compiledPattern{meaning: p.meaning}
		for _, bit := range p.bits {
			switch bit {
			case ' ':
			case '0', '1':
				c.mask, c.value = c.mask<<1|1, c.value<<1|encoding(bit-'0')
			default:
				c.mask, c.value = c.mask<<1, c.value<<1
			}
		}
		mask, value := key(c.mask), key(c.value)
		for k := range byKey {
			if uint8(k)&mask == value {
				byKey[k] = append(byKey[k], c)
			}
		}
	}
	return &byKey
}

func (t *patterns) decode(d *Decoder, i encoding) bool {
	for _, p := range t.byKey()[t.key(i)] {
		if i&p.mask == p.value {
			return p.meaning != nil && p.meaning(d, i)
		}
	}
	return false
}

// noEffect is the meaning of an instruction that touches no general register and no memory.
func noEffect(*Decoder, encoding) bool { return true }

func alwaysFaults(d *Decoder, _ encoding) bool { d.halt(); return true }
