package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
)

// maxTyped is where the line editor starts to drop characters.
const maxTyped = 4096

// ErrInterrupted says that the user left a prompt with Ctrl-C or Ctrl-D.
var ErrInterrupted = errors.New("interrupted")

// Secret asks for a line on the terminal keyboard, without echo. However it ends,
// the terminal is left as it was.
func (c *Console) Secret(ctx context.Context, keyboard *os.File, prompt string) (string, error) {
	// Not term.ReadPassword: it cannot be cancelled, and so could turn echo off after we have restored it.
	fd := int(keyboard.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() {
		_ = term.Restore(fd, before) // It fails only if the terminal is gone.
		c.Say(Plain, "")
	}()
	c.aside(Plain, prompt)

	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{keyboard, io.Discard}, "").ReadPassword("")
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err = <-done:
	}
	switch {
	case errors.Is(err, io.EOF):
		return "", ErrInterrupted
	case len(line) >= maxTyped:
		return "", fmt.Errorf("a terminal takes fewer than %d characters; pipe it to stdin instead", maxTyped)
	case errors.Is(err, term.ErrPasteIndicator):
		return line, nil
	}
	return line, err
}
