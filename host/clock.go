package host

import (
	"context"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

// endGrace is how long a stream may stay open after its finish.
const endGrace = time.Second

// streamClock keeps an attempt's two timeouts: idle, for silence, and stall, for
// keep-alives without progress. It runs only between start and stop, while the host
// waits for the plugin, so a slow consumer is never taken for a silent provider.
type streamClock struct {
	idle, stall time.Duration
	cancel      context.CancelCauseFunc

	idleTimer, stallTimer *time.Timer
	since                 time.Time
	withoutProgress       time.Duration
}

func newStreamClock(idle, stall time.Duration, cancel context.CancelCauseFunc) *streamClock {
	return &streamClock{idle: idle, stall: stall, cancel: cancel}
}

// start arms whichever timeout would come first.
func (c *streamClock) start() {
	c.since = time.Now()
	if left := c.stall - c.withoutProgress; left < c.idle {
		c.arm(&c.stallTimer, left, "the provider kept the stream open without a chunk for %v (stallTimeoutMs)", c.stall)
	} else {
		c.arm(&c.idleTimer, c.idle, "the provider was silent for %v (streamIdleTimeoutMs)", c.idle)
	}
}

func (c *streamClock) arm(timer **time.Timer, after time.Duration, format string, limit time.Duration) {
	if *timer != nil {
		(*timer).Reset(after)
		return
	}
	*timer = time.AfterFunc(after, func() { c.cancel(llm.Failf(llm.CodeTimeout, format, limit)) })
}

func (c *streamClock) stop() (waited time.Duration) {
	waited = time.Since(c.since)
	c.withoutProgress += waited
	for _, timer := range [...]*time.Timer{c.idleTimer, c.stallTimer} {
		if timer != nil {
			timer.Stop()
		}
	}
	return waited
}

// progress restarts the stall timeout, unless the chunk adds nothing to the answer.
func (c *streamClock) progress(chunk llm.Chunk) {
	if chunk.IsOutput() || chunk.Kind == llm.ChunkBlockStart || chunk.Kind == llm.ChunkBlockEnd {
		c.withoutProgress = 0
	}
}

// expectEnd leaves the stream only a moment more.
func (c *streamClock) expectEnd() { c.withoutProgress = max(c.stall-endGrace, 0) }
