package terminal

import (
	"io"
	"os"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// Style is a way to set text apart. It has no effect without colour.
type Style string

// The styles.
const (
	Plain Style = ""
	Bold  Style = "\x1b[1m"
	Dim   Style = "\x1b[2m"
	Bad   Style = "\x1b[31m"
	Good  Style = "\x1b[32m"
	Warn  Style = "\x1b[33m"
)

const (
	resetStyle = "\x1b[0m"
	clearLine  = "\r\x1b[K"
	clearBelow = "\r\x1b[J"
)

// stream is stdout or stderr, and what it can do.
type stream struct {
	file     *os.File
	terminal bool
	cursor   bool
	colour   bool
}

func newStream(file *os.File) stream {
	s := stream{file: file, terminal: IsTerminal(file)}
	s.cursor = s.terminal && os.Getenv("TERM") != "dumb" && enableEscapes(file)
	s.colour = s.cursor && os.Getenv("NO_COLOR") == ""
	return s
}

// IsTerminal reports whether file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (s stream) print(style Style, text string) error {
	if s.colour && style != Plain {
		text = string(style) + text + resetStyle
	}
	_, err := io.WriteString(s.file, text)
	return err
}

// redraw replaces the line that the cursor is on.
func (s stream) redraw(line string) {
	if width, _ := s.size(); width > 0 {
		line = runewidth.Truncate(line, width-1, "") // A line that wrapped could not be redrawn.
	}
	_ = s.print(Dim, clearLine+line)
}

// size is 0 by 0 if it is not known.
func (s stream) size() (width, height int) {
	width, height, err := term.GetSize(int(s.file.Fd()))
	if err != nil {
		return 0, 0
	}
	return width, height
}
