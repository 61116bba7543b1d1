package terminal

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/term"
)

// ErrTooLong says that a message was refused for its length. The editor can go on.
var ErrTooLong = fmt.Errorf("a typed line must have fewer than %d characters; paste longer text", maxTyped)

// Editor reads messages from a keyboard, with line editing and history, and draws on stderr.
// The terminal is raw only during Read, so that Ctrl-C is a signal at other times.
type Editor struct {
	keyboard *os.File
	screen   stream
	keys     *keys
	line     *term.Terminal
}

// Editor returns nil unless keyboard is a terminal and stderr can move its cursor.
func (c *Console) Editor(keyboard *os.File, prompt string) *Editor {
	if !IsTerminal(keyboard) || !c.err.cursor {
		return nil
	}
	e := &Editor{keyboard: keyboard, screen: c.err}
	e.keys = &keys{source: bufio.NewReader(keyboard), onKey: e.fit}
	e.line = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{e.keys, c.err.file}, prompt)
	e.line.SetBracketedPasteMode(true) // Between reads too, so that a paste made during an answer stays whole.
	return e
}

// Close leaves the terminal as it was found.
func (e *Editor) Close() { e.line.SetBracketedPasteMode(false) }

// Remember adds an earlier message to the history.
func (e *Editor) Remember(message string) { e.line.History.Add(e.keys.fold(message)) }

// Read returns the next message, or [io.EOF] for Ctrl-D. Once ctx has ended it, do not read again.
func (e *Editor) Read(ctx context.Context) (string, error) {
	fd := int(e.keyboard.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, before) //nolint:errcheck // It fails only if the terminal is gone.
	e.fit()

	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = e.line.ReadLine()
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	switch {
	case err != nil:
		_ = e.screen.print(Plain, "\r\n")
		return "", err
	case utf8.RuneCountInString(line) >= maxTyped:
		return "", ErrTooLong
	}
	return e.keys.unfold(line), nil
}

// fit runs before each key, which follows a resize on every system without a signal.
func (e *Editor) fit() {
	if width, height := e.screen.size(); width > 0 {
		_ = e.line.SetSize(width, height) // It fails only if the terminal is gone.
	}
}
