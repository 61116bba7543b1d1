package terminal

import (
	"fmt"
	"time"
)

const tick = 100 * time.Millisecond

// countdown is a line on stderr that is redrawn until a wait is over.
type countdown struct {
	label string
	delay time.Duration
	end   time.Time
	timer *time.Timer
}

// Countdown shows "label in 1.5s" and counts down, until the time is up or the
// console is given an attempt. It returns at once.
func (c *Console) Countdown(label string, delay time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endCountdown()
	count := &countdown{label: Line(label), delay: delay, end: time.Now().Add(delay)}
	if !c.err.cursor {
		_ = c.err.print(Dim, count.line("in", delay)+"\n")
		return
	}
	c.countdown = count
	count.timer = time.AfterFunc(0, func() { c.redraw(count) })
}

func (c *Console) redraw(count *countdown) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.countdown != count {
		return
	}
	left := time.Until(count.end)
	if left <= 0 {
		c.endCountdown()
		return
	}
	c.err.redraw(count.line("in", left))
	count.timer.Reset(min(tick, left))
}

// endCountdown leaves the whole delay on the screen. It needs c.mu.
func (c *Console) endCountdown() {
	if count := c.countdown; count != nil {
		count.timer.Stop()
		_ = c.err.print(Dim, clearLine+count.line("after", count.delay)+"\n")
		c.countdown = nil
	}
}

func (c *countdown) line(word string, d time.Duration) string {
	return fmt.Sprintf("%s %s %.1fs", c.label, word, d.Seconds())
}
