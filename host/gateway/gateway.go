// Package gateway serves a [host.Host] to OpenAI and Anthropic clients. Any client
// dialect reaches any route, and a call that failed never looks like one that finished.
package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/gateway/internal/chat"
	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/messages"
	"github.com/llmhost/llmhost/host/gateway/internal/metrics"
	"github.com/llmhost/llmhost/host/gateway/internal/responses"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Options tunes a [Handler]. A zero field takes its default.
type Options struct {
	// Token is what clients must present, in place of the configuration's tokenEnv.
	// Without either, the handler serves only local programs.
	Token string
	// MaxCalls limits the calls in flight. The default is the configuration's.
	MaxCalls int
	// HeaderWait is how long a stream's headers wait for content. The default is 60 s.
	HeaderWait time.Duration
	// KeepAlive is the longest silence in a stream after that. The default is 15 s.
	KeepAlive time.Duration
	// ClientTimeout is how long a client may take to send, or to accept, the next bytes. The default is 60 s.
	ClientTimeout time.Duration
}

// Handler is the gateway. Its server must set no ReadTimeout or WriteTimeout, which
// would cut long streams; the handler sets deadlines of its own.
type Handler struct {
	host    *host.Host
	options Options
	guard   guard
	mux     *http.ServeMux
	load    load
	bodies  sync.Pool // of *[]byte, for reading requests into
	models  modelList
	metrics *metrics.Metrics
}

// New returns a gateway onto h. The token is read now; delivery and the retry window follow the configuration.
func New(h *host.Host, options Options) (*Handler, error) {
	settings := h.GatewaySettings()
	if options.Token = cmp.Or(options.Token, settings.Token); options.Token == "" && settings.TokenEnv != "" {
		return nil, fmt.Errorf("gateway.tokenEnv names %s, which is not set", settings.TokenEnv)
	}
	options.MaxCalls = cmp.Or(options.MaxCalls, settings.MaxCalls)
	options.HeaderWait = cmp.Or(options.HeaderWait, time.Minute)
	options.KeepAlive = cmp.Or(options.KeepAlive, 15*time.Second)
	options.ClientTimeout = cmp.Or(options.ClientTimeout, time.Minute)

	g := &Handler{host: h, options: options, guard: newGuard(options.Token), mux: http.NewServeMux()}
	g.metrics = g.newMetrics()
	g.handle("GET", "/metrics", chat.Dialect(), g.serveMetrics)
	g.handle("POST", "/v1/chat/completions", chat.Dialect(), g.call)
	g.handle("POST", "/v1/responses", responses.Dialect(), g.call)
	g.handle("POST", "/v1/messages", messages.Dialect(), g.call)
	g.handle("POST", "/v1/messages/count_tokens", messages.Dialect(), g.countTokens)
	g.handle("GET", "/v1/models", chat.Dialect(), g.listModels)
	g.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, []byte(`{"status":"ok"}`)) })
	g.handleStatus()
	g.handle("", "/", chat.Dialect(), nil)
	return g, nil
}

func (g *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		// Or the server would hold a refusal back, with no deadline, until the body has come.
		w.Header().Set("Connection", "close")
	}
	if g.mux.ServeHTTP(w, r); w.Header().Get("Connection") == "close" {
		discardBody(w, r, g.options.ClientTimeout)
	}
}

// handle guards an endpoint, and refuses in the dialect's own shape. A nil serve is the unknown path.
func (g *Handler) handle(method, path string, d dialect.Dialect, serve func(http.ResponseWriter, *http.Request, dialect.Dialect)) {
	g.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		problem := g.guard.check(r)
		switch {
		case problem != nil:
		case serve == nil:
			problem = refusal(http.StatusNotFound, llm.CodeInvalidRequest, "there is no endpoint %.100q", r.URL.Path)
		case r.Method != method:
			w.Header().Set("Allow", method)
			problem = refusal(http.StatusMethodNotAllowed, llm.CodeInvalidRequest, "%s takes only %s", path, method)
		default:
			serve(w, r, d)
			return
		}
		g.metrics.Refused(problem.Status)
		if r.Header.Get("Anthropic-Version") != "" && method != http.MethodPost {
			refuse(w, messages.Dialect(), *problem) // The path names no dialect.
			return
		}
		refuse(w, d, *problem)
	})
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has left needs no answer.
}
