// Package terminal is the command's screen. It shows an attempt live, takes it
// back if it fails, and lets no control character of anyone else's through.
package terminal

import (
	"fmt"
	"os"
	"sync"
)

// Console orders what is written to stdout and stderr. It is safe for concurrent use.
// Errors in writing to stderr are dropped, since there is nowhere to report them.
type Console struct {
	out, err stream

	mu        sync.Mutex
	draft     *draft
	countdown *countdown
	spinning  bool
}

// New returns a console that honours NO_COLOR and TERM=dumb.
func New(stdout, stderr *os.File) *Console {
	return &Console{out: newStream(stdout), err: newStream(stderr)}
}

// Live reports whether stdout is a terminal, where an attempt can be shown as it comes.
func (c *Console) Live() bool { return c.out.terminal }

// Text adds a piece of the answer to the attempt on the screen.
func (c *Console) Text(text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.extend(c.out, Plain, text, false)
}

// Reasoning adds a piece of reasoning to the attempt, on stderr if that is a terminal too.
func (c *Console) Reasoning(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err.terminal {
		_ = c.extend(c.err, Dim, text, true)
	}
}

// extend needs c.mu.
func (c *Console) extend(to stream, style Style, text string, reasoning bool) error {
	if text = Clean(text); text == "" {
		return nil
	}
	c.endCountdown()
	if reasoning && !to.colour && (c.draft == nil || !c.draft.reasoning) {
		text = "Thinking: " + text
	}
	switch {
	case c.draft == nil:
		width, _ := c.out.size()
		c.draft = &draft{width: width}
	case c.draft.reasoning != reasoning:
		c.endLine()
		text = "\n" + text
	}
	c.draft.reasoning = reasoning
	c.draft.advance(text)
	return to.print(style, text)
}

// Keep ends the attempt on the screen and leaves it there.
func (c *Console) Keep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endCountdown()
	c.endLine()
	c.draft = nil
}

// Discard erases the attempt, or marks it if it can no longer be reached.
func (c *Console) Discard() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endCountdown()
	switch {
	case c.draft == nil:
	case !c.out.cursor || !c.draft.erasable(c.out.size()):
		c.endLine()
		_ = c.out.print(Warn, "[the unfinished answer above is discarded]\n")
	case c.draft.row == 0:
		_ = c.out.print(Plain, clearBelow)
	default:
		_ = c.out.print(Plain, fmt.Sprintf("\x1b[%dA", c.draft.row)+clearBelow)
	}
	c.draft = nil
}

// Say prints a line on stderr.
func (c *Console) Say(style Style, text string) { c.aside(style, text+"\n") }

// Write prints on stderr, so that a log can share the screen with an answer.
func (c *Console) Write(p []byte) (int, error) {
	c.aside(Plain, string(p))
	return len(p), nil
}

func (c *Console) aside(style Style, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.draft != nil && c.err.terminal {
		c.endLine()
		c.draft.disturbed = true
	}
	if c.countdown != nil || c.spinning {
		_ = c.err.print(Plain, clearLine)
	}
	_ = c.err.print(style, Clean(text))
}

// endLine needs c.mu.
func (c *Console) endLine() {
	if c.draft != nil && c.draft.midLine {
		c.draft.advance("\n")
		_ = c.out.print(Plain, "\n")
	}
}
