package supervisor

import (
	"context"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	resolveTimeout = 5 * time.Second
	// maxCachedModels bounds the cache, since clients choose model names.
	maxCachedModels = 1024
)

type modelKey struct{ route, id string }

type modelCache struct {
	mu     sync.Mutex
	models map[modelKey]llm.Model
}

// Model returns what the plugin knows of a model. That is only advice, so a plugin
// that does not answer gives a model without facts.
func (g *Generation) Model(ctx context.Context, process *launch.Process, route, id string) llm.Model {
	cache, key := &g.models, modelKey{route, id}
	cache.mu.Lock()
	model, ok := cache.models[key]
	cache.mu.Unlock()
	if ok {
		return model
	}

	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	response, err := process.ResolveModel(ctx, &pb.ResolveModelRequest{Route: route, Model: protocol.Text(id)})
	model = protocol.ModelFromProto(response.GetModel())
	model.ID = id
	if err == nil || status.Code(err) == codes.Unimplemented {
		cache.mu.Lock()
		defer cache.mu.Unlock()
		if cache.models == nil || len(cache.models) >= maxCachedModels {
			cache.models = make(map[modelKey]llm.Model)
		}
		cache.models[key] = model
	}
	return model
}
