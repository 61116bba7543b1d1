package terminal

import "github.com/mattn/go-runewidth"

const tabStop = 8

// draft follows the cursor through the output of one attempt, so that it can be erased.
type draft struct {
	width       int
	row, column int
	midLine     bool
	reasoning   bool
	// disturbed says that something else was printed among the draft's rows.
	disturbed bool
}

// advance moves over clean text as a terminal does: a line wraps only when the
// next character does not fit.
func (d *draft) advance(text string) {
	for _, r := range text {
		d.midLine = r != '\n'
		switch r {
		case '\n':
			d.row, d.column = d.row+1, 0
		case '\t':
			d.column = max(d.column, min(d.column+tabStop-d.column%tabStop, d.width-1))
		default:
			cells := runewidth.RuneWidth(r)
			if d.column+cells > d.width {
				d.row, d.column = d.row+1, 0
			}
			d.column += cells
		}
	}
}

// erasable reports whether all rows are still where they were put, on a screen of this size.
func (d *draft) erasable(width, height int) bool {
	return !d.disturbed && width == d.width && d.row < height
}
