package bitcode

import "slices"

// This file gives checked access to the operands of a cursor's last record.

// op returns an operand that the record must have.
func (c *cursor) op(i int) uint64 {
	if i >= len(c.ops) {
		c.badRecord("is too short")
	}
	return c.ops[i]
}

// optional returns an operand that the record may leave out when it is zero.
func (c *cursor) optional(i int) uint64 {
	if i >= len(c.ops) {
		return 0
	}
	return c.ops[i]
}

// bytes returns a copy of the record's operands from the given one on, which are characters.
func (c *cursor) bytes(from int) []byte {
	if from > len(c.ops) {
		c.badRecord("is too short")
	}
	text := make([]byte, len(c.ops)-from, len(c.ops)-from+len(c.blob)+1)
	for i := range text {
		text[i] = byte(c.ops[from+i])
	}
	return append(text, c.blob...)
}

func (c *cursor) text(from int) string { return string(c.bytes(from)) }

// more reports whether take has operands left.
func (c *cursor) more() bool { return c.at < len(c.ops) }

// take returns the next operand, which the record must have.
func (c *cursor) take() uint64 {
	c.at++
	return c.op(c.at - 1)
}

// takeOptional returns the next operand, or 0 at the end.
func (c *cursor) takeOptional() uint64 {
	if !c.more() {
		return 0
	}
	return c.take()
}

// takeMany returns the next n operands, which last until the next record.
func (c *cursor) takeMany(n uint64) []uint64 {
	if n > uint64(len(c.ops)-c.at) {
		c.badRecord("is too short")
	}
	c.at += int(n)
	return c.ops[c.at-int(n) : c.at]
}

func (c *cursor) takeRest() []uint64 { return c.takeMany(uint64(len(c.ops) - c.at)) }

func (c *cursor) takeText(n uint64) string {
	chars := c.takeMany(n)
	text := make([]byte, n)
	for i, char := range chars {
		text[i] = byte(char)
	}
	return string(text)
}

func (c *cursor) takeCString() string {
	text := c.takeText(uint64(slices.Index(c.ops[c.at:], 0)))
	c.at++
	return text
}

// finish refuses operands that nobody took: they would carry a meaning that is lost.
func (c *cursor) finish() {
	if c.more() || c.blob != nil {
		c.badRecord("is too long")
	}
}
