package launch

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

const (
	// HealthTimeout is how long a plugin has to answer a health check.
	HealthTimeout = 3 * time.Second
	// freshAfter is the least wait that shows a batch to be new. One that comes sooner may
	// have lain in a slow consumer's buffer since before the plugin froze.
	freshAfter = time.Millisecond
)

// NoteBatch takes a stream's batch as a sign of life, if the host had to wait for it.
func (p *Process) NoteBatch(waited time.Duration) {
	if waited >= freshAfter {
		p.arrivals.Add(1)
	}
}

// Check asks the plugin's health service. A plugin that streams meanwhile may miss the deadline:
// it is overloaded, not frozen, and killing it would fail all its calls.
func (p *Process) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, HealthTimeout)
	defer cancel()
	before := p.arrivals.Load()
	response, err := p.health.Check(ctx, &health.HealthCheckRequest{Service: "plugin"})
	switch {
	case status.Code(err) == codes.DeadlineExceeded && p.arrivals.Load() > before:
		return nil
	case err == nil && response.GetStatus() != health.HealthCheckResponse_SERVING:
		return fmt.Errorf("its health is %s", response.GetStatus())
	default:
		return err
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
