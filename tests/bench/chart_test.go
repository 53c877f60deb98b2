package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// draw writes the table into the folder build as an SVG, with a group of bars for each row and a line at 1.
func (t *table) draw(b testing.TB, name string) {
	const width, left, right, top, bar, gap = 720, 120, 50, 60, 11, 10
	colours := []string{"#0b6bcb", "#e08a1e", "#2e9e6b", "#8a8f98"}
	unit := (width - left - right) / slices.Max(append(slices.Concat(t.rows...), 1))
	group := len(t.columns)*bar + gap
	height := top + len(t.rows)*group

	var svg []byte
	add := func(format string, args ...any) { svg = fmt.Appendf(svg, format+"\n", args...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`, width, height)
	add(`<rect width="100%%" height="100%%" fill="white"/><text x="%d" y="20" font-size="14">%s</text>`, left, t.title)
	for i, column := range t.columns {
		x := left + 110*i
		add(`<rect x="%d" y="32" width="11" height="11" fill="%s"/><text x="%d" y="42">%s</text>`, x, colours[i], x+16, column)
	}
	add(`<path d="M%.1f %dV%d" stroke="#bbb"/>`, left+unit, top-gap/2, height)
	for i, row := range t.rows {
		y := top + i*group
		add(`<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+(group-gap)/2+4, t.names[i])
		for j, value := range row {
			add(`<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`, left, y+j*bar, value*unit, bar-1, colours[j])
			add(`<text x="%.1f" y="%d" font-size="11">%.2f</text>`, left+value*unit+4, y+j*bar+10, value)
		}
	}
	add(`</svg>`)
	write(b, filepath.Join(testenv.Root(b), "build", name), svg)
}
