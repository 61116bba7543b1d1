package terminal

import "time"

// Spin shows label with a spinner on stderr, below whatever else is said, until
// stop is called. Where the cursor cannot move, it prints label once.
func (c *Console) Spin(label string) (stop func()) {
	label = Line(label)
	if !c.err.cursor {
		c.Say(Dim, label)
		return func() {}
	}
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		const frames = `|/-\`
		for i := 0; ; i++ {
			c.showSpinner(string(frames[i%len(frames)]) + " " + label)
			select {
			case <-time.After(tick):
			case <-quit:
				c.showSpinner("")
				return
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}

func (c *Console) showSpinner(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spinning = line != ""
	c.err.redraw(line)
}
