package launch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

const (
	// HealthTimeout is how long a plugin has to answer a health check, not counting the host's own pauses.
	HealthTimeout = 3 * time.Second
	// beat is the most that one such pause counts for.
	beat = 100 * time.Millisecond
	// freshAfter is the least wait that shows a batch to be new. One that comes sooner may
	// have lain in a slow consumer's buffer since before the plugin froze.
	freshAfter = time.Millisecond
)

var errNoAnswer = status.Errorf(codes.DeadlineExceeded, "no answer within %v", HealthTimeout)

// NoteBatch takes a stream's batch as a sign of life, if the host had to wait for it.
func (p *Process) NoteBatch(waited time.Duration) {
	if waited >= freshAfter {
		p.arrivals.Add(1)
	}
}

// Check asks the plugin's health service. A plugin that streams meanwhile may miss the deadline:
// it is overloaded, not frozen, and killing it would fail all its calls.
func (p *Process) Check(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		sleepAwake(ctx, HealthTimeout)
		cancel(errNoAnswer)
	}()
	before := p.arrivals.Load()
	response, err := p.health.Check(ctx, &health.HealthCheckRequest{Service: "plugin"})
	switch missed := err != nil && errors.Is(context.Cause(ctx), errNoAnswer); {
	case missed && p.arrivals.Load() > before:
		return nil
	case missed:
		return errNoAnswer
	case err == nil && response.GetStatus() != health.HealthCheckResponse_SERVING:
		return fmt.Errorf("its health is %s", response.GetStatus())
	default:
		return err
	}
}

// sleepAwake waits until ctx ends or this process has been running for d. A ticker drops the
// beats that a paused or starved host misses, when it could not have read an answer either.
func sleepAwake(ctx context.Context, d time.Duration) {
	beats := time.NewTicker(beat)
	defer beats.Stop()
	for range d / beat {
		select {
		case <-beats.C:
		case <-ctx.Done():
			return
		}
	}
}

// Lost tells a dead plugin from a live one that answered UNAVAILABLE. One that runs
// but cannot be reached is killed.
func (p *Process) Lost(ctx context.Context) bool {
	if p.Alive() && (p.Check(ctx) == nil || ctx.Err() != nil) {
		return false
	}
	p.waitOrKill(exitGrace, "stopped answering and was killed")
	return true
}
