package host

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

// demotion is how long a target that gave up is tried last.
const demotion = 30 * time.Second

// nextTarget moves a call on to the alias's next target.
func (c *call) nextTarget(failed *llm.FailedAttempt) *Retry {
	code := failed.Failure.Code()
	if c.hasFallbacks && !blamesRequest(code) {
		c.host.demoted.add(c.targets[0])
	}
	if len(c.targets) == 1 || code == llm.CodeContentBlocked || !c.inTime(0) {
		return nil
	}
	from := target{failed.Route, failed.Model}
	c.targets, c.place = c.targets[1:], placement{}
	return &Retry{Kind: RetryTarget, Route: failed.Route, Model: failed.Model, Failure: failed.Failure, From: from.String(), To: c.targets[0].String()}
}

func blamesRequest(code llm.Code) bool {
	switch code {
	case llm.CodeInvalidRequest, llm.CodeContextWindowExceeded, llm.CodeContentBlocked,
		llm.CodeUnsupportedOption, llm.CodeUnsupportedContent, llm.CodeUnsupportedEffort:
		return true
	default:
		return false
	}
}

// demoted remembers the targets that gave up, so that each call does not wait for them again.
type demoted struct {
	mu    sync.Mutex
	until map[target]time.Time
}

func (d *demoted) add(t target) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.until == nil {
		d.until = make(map[target]time.Time)
	}
	maps.DeleteFunc(d.until, func(_ target, until time.Time) bool { return time.Now().After(until) })
	d.until[t] = time.Now().Add(demotion)
}

func (d *demoted) remove(t target) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.until, t)
}

// order moves the demoted targets to the end, and otherwise keeps the alias's order.
func (d *demoted) order(targets []target) []target {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	isDemoted := func(t target) bool { return now.Before(d.until[t]) }
	last := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return !isDemoted(t) })
	return append(slices.DeleteFunc(targets, isDemoted), last...)
}

func (d *demoted) rests() (rests []Rest) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for t, until := range d.until {
		if time.Now().Before(until) {
			rests = append(rests, Rest{Route: t.route, Model: t.model, Until: until})
		}
	}
	return rests
}
