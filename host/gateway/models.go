package gateway

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// listPatience is below the 3 s that Claude Code allows.
	listPatience = 2500 * time.Millisecond
	listLifetime = 5 * time.Second
)

// modelEntry has the members of both OpenAI's and Anthropic's listing, so that one answer serves either SDK.
type modelEntry struct {
	ID            string    `json:"id"`
	Object        string    `json:"object"`
	Type          string    `json:"type"`
	DisplayName   string    `json:"display_name"`
	OwnedBy       string    `json:"owned_by"`
	Created       int64     `json:"created"`
	CreatedAt     time.Time `json:"created_at"`
	ContextWindow int       `json:"context_window,omitempty"`
}

type modelListing struct {
	Object  string       `json:"object"`
	Data    []modelEntry `json:"data"`
	HasMore bool         `json:"has_more"`
}

// modelList keeps a burst of clients from becoming a burst of requests to providers.
type modelList struct {
	mu   sync.Mutex
	body []byte
	made time.Time
}

func (g *Handler) listModels(w http.ResponseWriter, r *http.Request, _ dialect.Dialect) {
	g.models.mu.Lock()
	if time.Since(g.models.made) > listLifetime {
		g.models.body, g.models.made = dialect.AppendJSON(nil, g.listing(context.WithoutCancel(r.Context())), nil), time.Now()
	}
	body := g.models.body
	g.models.mu.Unlock()
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(g.options.ClientTimeout)) // Not every ResponseWriter has deadlines.
	writeJSON(w, http.StatusOK, body)
}

// listing has the aliases, and the models of each live route that answers in time.
func (g *Handler) listing(ctx context.Context) modelListing {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	routes := g.host.Routes(ctx)
	models := make([][]llm.Model, len(routes))
	var asking sync.WaitGroup
	for i, route := range routes {
		if route.Live {
			asking.Go(func() { models[i], _ = g.host.Models(ctx, route.Name) }) // The list is advice; an unlisted model is still served.
		}
	}
	asking.Wait()

	listing := modelListing{Object: "list", Data: []modelEntry{}}
	add := func(id, owner string, model llm.Model) {
		listing.Data = append(listing.Data, modelEntry{id, "model", "model", cmp.Or(model.Name, id), owner, 0, time.Unix(0, 0).UTC(), model.ContextWindow})
	}
	for _, alias := range slices.DeleteFunc(g.host.Aliases(), func(name string) bool { return strings.ContainsAny(name, "*?") }) {
		add(alias, "llmhost", llm.Model{})
	}
	for i, route := range routes {
		for _, model := range models[i] {
			add(route.Name+"/"+model.ID, route.Name, model)
		}
	}
	return listing
}
