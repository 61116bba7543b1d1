package chat

import (
	"encoding/json"
	"fmt"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	idPrefix    = "chatcmpl-"
	objectChunk = "chat.completion.chunk"
	// afterDelta ends a chunk that does not end the answer.
	afterDelta = `,"logprobs":null,"finish_reason":null}]}` + "\n\n"
)

type encoder struct {
	meta      dialect.Meta
	withUsage bool
	// beforeDelta starts every chunk. It is nil until the stream has begun.
	beforeDelta []byte
	// field starts a delta of the open block.
	field string
	// held goes out in one chunk, since the Node SDK keeps only the last value of a member that it does not know.
	held  adjuncts
	calls int
}

func newEncoder(meta dialect.Meta, withUsage bool) *encoder {
	return &encoder{meta: meta, withUsage: withUsage}
}

// begin writes the role, once.
func (e *encoder) begin(dst []byte) []byte {
	if e.beforeDelta != nil {
		return dst
	}
	e.beforeDelta = fmt.Appendf(nil, `data: {"id":%s,"object":%q,"created":%d,"model":%s,"choices":[{"index":0,"delta":`,
		dialect.Quote(nil, idPrefix+e.meta.ID), objectChunk, e.meta.Created.Unix(), dialect.Quote(nil, e.meta.Model))
	return append(append(dst, e.beforeDelta...), `{"role":"assistant"}`+afterDelta...)
}

func (e *encoder) Open(dst []byte, kind llm.BlockKind) []byte {
	if e.field = `{"content":`; kind == llm.BlockReasoning {
		e.field = `{"reasoning_content":`
	}
	return e.begin(dst)
}

func (e *encoder) Delta(dst []byte, text string) []byte {
	dst = append(append(dst, e.beforeDelta...), e.field...)
	return append(dialect.Quote(dst, text), "}"+afterDelta...)
}

func (e *encoder) Close(dst []byte, item dialect.Item) []byte {
	e.held.note(item)
	return dst
}

func (e *encoder) Block(dst []byte, item dialect.Item) []byte {
	if !isCall(item) {
		e.held.note(item)
		return e.begin(dst)
	}
	call := callJSON(item, new(e.calls))
	e.calls++
	return e.chunk(e.release(dst), adjuncts{ToolCalls: []json.RawMessage{call}})
}

// release comes before the calls, to which some clients attach the state that they have by then.
func (e *encoder) release(dst []byte) []byte {
	if dst = e.begin(dst); len(e.held.Details)+len(e.held.Annotations) > 0 {
		dst, e.held = e.chunk(dst, e.held), adjuncts{}
	}
	return dst
}

func (e *encoder) chunk(dst []byte, delta adjuncts) []byte {
	return append(dialect.AppendJSON(append(dst, e.beforeDelta...), delta, nil), afterDelta...)
}

func (e *encoder) End(dst []byte, outcome dialect.Outcome) []byte {
	last := finishOf(outcome)
	last.Delta = &adjuncts{}
	dst = event(e.release(dst), e.envelope(objectChunk, []choice{last}, nil), outcome.Finish.Extra)
	if e.withUsage {
		dst = event(dst, e.envelope(objectChunk, []choice{}, usageOf(outcome.Usage)), outcome.Finish.Extra)
	}
	return append(dst, "data: [DONE]\n\n"...)
}

func event(dst []byte, chunk envelope, unmodelled *llm.Extra) []byte {
	return append(dialect.AppendJSON(append(dst, "data: "...), chunk, unmodelled), "\n\n"...)
}

func (e *encoder) envelope(object string, choices []choice, counts *usage) envelope {
	return envelope{ID: idPrefix + e.meta.ID, Object: object, Created: e.meta.Created.Unix(), Model: e.meta.Model, Choices: choices, Usage: counts}
}

func (*encoder) Fail(dst []byte, problem dialect.Problem) []byte {
	return fmt.Appendf(dst, "data: %s\n\n", dialect.OpenAIErrorBody(problem))
}

// KeepAlive has no blank line, which some of OpenAI's SDKs would take for an empty event.
func (*encoder) KeepAlive(dst []byte) []byte { return append(dst, ": ping\n"...) }

func (*encoder) FailsInStream(dialect.Problem) bool { return false }

func (e *encoder) Whole(dst []byte, outcome dialect.Outcome) []byte {
	only := finishOf(outcome)
	only.Message = messageOf(outcome.Items)
	return dialect.AppendJSON(dst, e.envelope("chat.completion", []choice{only}, usageOf(outcome.Usage)), outcome.Finish.Extra)
}
