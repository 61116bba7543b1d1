package host

import (
	"context"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

// CallEnd is a call that is over, as [Options].OnCallEnd gets it. Treat it as read-only.
type CallEnd struct {
	Request *llm.Request
	// Source is that of the [CallOptions]. Session names the conversation, if there is one.
	Source, Session string
	Started         time.Time
	// Result and Err are what [Host.Call] returns.
	Result Result
	Err    error
}

func (c *call) reportEnd(ctx context.Context, started time.Time, err error) {
	if c.host.options.OnCallEnd == nil {
		return
	}
	end := CallEnd{Request: c.request, Source: c.options.Source, Started: started, Result: c.result, Err: err}
	if c.session != nil {
		end.Session = c.session.name
	}
	c.host.options.OnCallEnd(ctx, end)
}
