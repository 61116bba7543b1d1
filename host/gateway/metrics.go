package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/metrics"
)

func (g *Handler) newMetrics() *metrics.Metrics {
	// With a context that is over, Plugins waits for no plugin to start.
	impatient, cancel := context.WithCancel(context.Background())
	cancel()
	return metrics.New(metrics.Sources{
		InFlight:    g.load.calls.Load,
		JournalLost: g.host.Journal().Lost,
		Plugins:     func() []host.PluginInfo { return g.host.Plugins(impatient) },
		Restarts:    g.host.PluginRestarts,
	})
}

func (g *Handler) serveMetrics(w http.ResponseWriter, r *http.Request, _ dialect.Dialect) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(g.options.ClientTimeout)) // Not every ResponseWriter has deadlines.
	g.metrics.ServeHTTP(w, r)
}

func (g *Handler) count(result host.Result, err error, started time.Time) {
	if len(result.Attempts) == 0 {
		g.metrics.Refused(problemOf(result, err).Status)
		return
	}
	g.metrics.Ended(result, time.Since(started))
}
