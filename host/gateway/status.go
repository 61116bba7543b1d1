package gateway

import (
	"net/http"

	"github.com/llmhost/llmhost/host/gateway/internal/chat"
	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/internal/status"
)

// handleStatus adds the status page. Its data is guarded like any endpoint. Its files hold
// none and need no token, which a browser could not send before the page has asked for it.
func (g *Handler) handleStatus() {
	server := status.New(g.host)
	for path, serve := range map[string]http.HandlerFunc{
		status.RunningPath: server.ServeRunning, "/status/traffic": server.ServeTraffic, "/status/call": server.ServeCall,
	} {
		g.handle("GET", path, chat.Dialect(), func(w http.ResponseWriter, r *http.Request, _ dialect.Dialect) { serve(w, r) })
	}
	g.mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		switch problem := g.guard.check(r); {
		case problem == nil:
			status.WritePage(w, http.StatusOK)
		case problem.Status == http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer")
			status.WritePage(w, problem.Status)
		default:
			refuse(w, chat.Dialect(), *problem)
		}
	})
	g.mux.HandleFunc("GET /status/assets/{file}", func(w http.ResponseWriter, r *http.Request) {
		if problem := g.guard.check(r); problem != nil && problem.Status != http.StatusUnauthorized {
			refuse(w, chat.Dialect(), *problem)
			return
		}
		status.ServeAsset(w, r)
	})
}
