package gateway

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	headerDelivery = "X-Llmhost-Delivery"
	headerCallID   = "X-Llmhost-Call-Id"
	headerAttempts = "X-Llmhost-Attempts"
	headerRoute    = "X-Llmhost-Route"
	headerModel    = "X-Llmhost-Model"
	headerCode     = "X-Llmhost-Code"
)

// exchange is one call, from the parsed request to the last byte of its response.
type exchange struct {
	dialect dialect.Dialect
	request *dialect.Request
	client  *client
	blocks  sequencer
	// live says that text and reasoning go out as they come.
	live bool
}

func (g *Handler) call(w http.ResponseWriter, r *http.Request, d dialect.Dialect) {
	meta := dialect.Meta{ID: host.NewCallID(), Created: time.Now()}
	w.Header().Set(headerCallID, meta.ID)
	t := &ticket{load: &g.load}
	defer t.release()
	settings := g.host.GatewaySettings()
	delivery := strings.ToLower(cmp.Or(r.Header.Get(headerDelivery), settings.Delivery))
	request, problem := g.admit(w, r, d, t)
	if problem == nil && delivery != "live" && delivery != "atomic" {
		problem = refusal(http.StatusBadRequest, llm.CodeInvalidRequest, "the header %s must be live or atomic", headerDelivery)
	}
	if problem != nil {
		g.metrics.Refused(problem.Status)
		refuse(w, d, *problem)
		return
	}

	ctx, leave := context.WithCancelCause(r.Context())
	defer leave(nil)
	meta.Model = request.Model
	x := &exchange{dialect: d, request: request, live: request.Stream && delivery == "live"}
	x.client = newClient(w, request.NewEncoder(meta), g.options, leave)
	x.blocks = sequencer{dialect: d, wrapped: freeFormTools(request.Tools)}
	defer x.client.close()
	if request.Stream {
		x.blocks.client = x.client
		x.client.keepAliveAfter(g.options.HeaderWait)
	}

	result, err := g.host.Call(ctx, &request.Request, host.CallOptions{
		ID: meta.ID, Source: r.Pattern, RetryUntil: meta.Created.Add(settings.RetryWindow),
		Adapt: x.adapt, OnAttempt: x.onAttempt, OnEvent: x.onEvent, OnIdle: x.client.flush, Committed: x.blocks.began,
	})
	g.count(result, err, meta.Created)
	if err != nil {
		x.fail(result, err)
	} else {
		x.succeed(result.Answer)
	}
}

func (x *exchange) onAttempt(number int, attempt host.Attempt) {
	x.blocks.reset()
	x.client.setHeaders([]llm.Header{
		{Name: headerAttempts, Value: strconv.Itoa(number)}, {Name: headerRoute, Value: attempt.Route}, {Name: headerModel, Value: attempt.Model},
	})
}

func (x *exchange) onEvent(event host.Event) error {
	chunk := event.Chunk
	switch {
	case event.Retry != nil:
	case chunk.Kind == llm.ChunkResponseInfo:
		x.client.addHeaders(requestIDHeaders(chunk.Info.RequestID))
		for _, header := range chunk.Info.Extra.For(x.dialect.Wire).Headers {
			if strings.HasPrefix(strings.ToLower(header.Name), "anthropic-") {
				x.client.addHeaders([]llm.Header{header})
			}
		}
	case x.live:
		x.blocks.add(chunk)
	}
	return nil
}

// requestIDHeaders gives the provider's id where OpenAI's and Anthropic's SDKs look for one.
func requestIDHeaders(id string) []llm.Header {
	if id == "" {
		return nil
	}
	return []llm.Header{{Name: "X-Request-Id", Value: id}, {Name: "Request-Id", Value: id}}
}

func (x *exchange) succeed(answer llm.Answer) {
	outcome := dialect.Outcome{Items: x.blocks.finish(answer), Finish: answer.Finish}
	if answer.Usage != nil {
		outcome.Usage = *answer.Usage
	}
	if extra := answer.Finish.Extra; extra == nil || extra.Wire != x.dialect.Wire {
		outcome.Finish = llm.Finish{Reason: answer.Finish.Reason}
	}
	if x.request.Stream {
		x.client.end(outcome)
	} else {
		x.client.writeWhole(outcome)
	}
}

func (x *exchange) fail(result host.Result, err error) {
	problem := problemOf(result, err)
	x.client.addHeaders(requestIDHeaders(problem.RequestID))
	if !clientMayRetry(result) {
		x.client.addHeaders([]llm.Header{{Name: "X-Should-Retry", Value: "false"}})
	}
	if result.RetriesSpent {
		problem.RetryAfter = max(problem.RetryAfter, time.Second) // For the clients that retry anyway.
	}
	x.client.fail(x.dialect, problem, x.request.Stream)
}

// headerValue keeps a client's or a provider's text from breaking a header.
func headerValue(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, text)
}
