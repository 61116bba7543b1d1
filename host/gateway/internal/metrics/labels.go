package metrics

import (
	"strings"
	"sync"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	other = "other"

	maxRoutes         = 128
	maxModelsPerRoute = 64
	maxPluginCodes    = 16
	maxPlugins        = 128
	maxLabelBytes     = 96
)

// labels bounds the values that clients and plugins choose.
type labels struct {
	mu     sync.Mutex
	routes names
	codes  names
	models map[string]*names
}

// route names only a route that a plugin serves, so that made-up ones take no room.
func (l *labels) route(attempt *host.Attempt) string {
	if attempt.Plugin == "" {
		return other
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.routes.admit(attempt.Route, maxRoutes)
}

// model gives each route its own room, since some providers answer to any name.
func (l *labels) model(routeLabel, name string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.models == nil {
		l.models = make(map[string]*names)
	}
	if l.models[routeLabel] == nil {
		l.models[routeLabel] = new(names)
	}
	return l.models[routeLabel].admit(name, maxModelsPerRoute)
}

// code always has room for llmhost's own codes.
func (l *labels) code(code llm.Code) string {
	switch code {
	case llm.CodeAuth, llm.CodeMissingCredential, llm.CodeInvalidCredential, llm.CodeQuota, llm.CodeRateLimit,
		llm.CodeContextWindowExceeded, llm.CodeInvalidRequest, llm.CodeServer, llm.CodeTimeout, llm.CodeTransport,
		llm.CodeEmptyResponse, llm.CodeMalformedResponse, llm.CodeContentBlocked, llm.CodeNoAdapter, llm.CodeAborted,
		llm.CodePluginPanic, llm.CodePluginProtocol, llm.CodeUnknown,
		llm.CodeUnsupportedOption, llm.CodeUnsupportedContent, llm.CodeUnsupportedEffort:
		return string(code)
	case "OK": // A failure must not pass for a success.
		return other
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.codes.admit(string(code), maxPluginCodes)
}

// names holds the values that one label has had.
type names struct{ labels map[string]string }

// admit returns the label for a name, or "other" if it is new and there is no room.
func (n *names) admit(name string, room int) string {
	name = strings.ToValidUTF8(name[:min(len(name), maxLabelBytes)], "?")
	if label, known := n.labels[name]; known {
		return label
	}
	if len(n.labels) >= room {
		return other
	}
	if n.labels == nil {
		n.labels = make(map[string]string)
	}
	label := strings.Clone(name) // Or it would keep alive whatever it was cut from.
	n.labels[label] = label
	return label
}
