package messages

import (
	"encoding/json"
	"fmt"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

type encoder struct {
	meta  dialect.Meta
	begun bool
	// index is that of the open block, or else of the next.
	index int
	// deltaPrefix is a delta to the open block, up to its text.
	deltaPrefix []byte
}

func newEncoder(meta dialect.Meta) dialect.Encoder { return &encoder{meta: meta} }

type eventJSON struct {
	Type              string          `json:"type"`
	Message           *messageJSON    `json:"message,omitempty"`
	Index             *int            `json:"index,omitempty"`
	Block             json.RawMessage `json:"content_block,omitempty"`
	Delta             json.RawMessage `json:"delta,omitempty"`
	Usage             json.RawMessage `json:"usage,omitempty"`
	ContextManagement json.RawMessage `json:"context_management,omitempty"`
}

func appendEvent(dst []byte, event eventJSON) []byte {
	dst = append(append(append(dst, "event: "...), event.Type...), "\ndata: "...)
	return append(dialect.AppendJSON(dst, event, nil), "\n\n"...)
}

// begin writes the preamble once. Its usage is zero, since only the end of the call tells.
func (e *encoder) begin(dst []byte) []byte {
	if e.begun {
		return dst
	}
	e.begun = true
	return appendEvent(dst, eventJSON{Type: "message_start", Message: new(emptyMessage(e.meta))})
}

func (e *encoder) start(dst []byte, block blockJSON, extra *llm.Extra) []byte {
	return appendEvent(e.begin(dst), eventJSON{Type: "content_block_start", Index: &e.index, Block: dialect.AppendJSON(nil, block, extra)})
}

func (e *encoder) extend(dst []byte, delta blockJSON) []byte {
	return appendEvent(dst, eventJSON{Type: "content_block_delta", Index: &e.index, Delta: dialect.AppendJSON(nil, delta, nil)})
}

func (e *encoder) stop(dst []byte) []byte {
	dst = appendEvent(dst, eventJSON{Type: "content_block_stop", Index: &e.index})
	e.index++
	return dst
}

func (e *encoder) Open(dst []byte, kind llm.BlockKind) []byte {
	block := blockJSON{Type: "text", Text: new("")}
	if kind == llm.BlockReasoning {
		block = blockJSON{Type: "thinking", Thinking: new(""), Signature: new("")}
	}
	e.deltaPrefix = fmt.Appendf(e.deltaPrefix[:0], "event: content_block_delta\n"+
		`data: {"type":"content_block_delta","index":%d,"delta":{"type":"%[2]s_delta","%[2]s":`, e.index, block.Type)
	return e.start(dst, block, nil)
}

func (e *encoder) Delta(dst []byte, text string) []byte {
	return append(dialect.Quote(append(dst, e.deltaPrefix...), text), "}}\n\n"...)
}

func (e *encoder) Close(dst []byte, item dialect.Item) []byte {
	if item.Kind == llm.BlockReasoning {
		return e.stop(e.extend(dst, blockJSON{Type: "signature_delta", Signature: &item.State}))
	}
	for _, citation := range readExtra(item.Extra).Citations {
		dst = e.extend(dst, blockJSON{Type: "citations_delta", Citation: citation})
	}
	return e.stop(dst)
}

// Block sends an input as a delta, because some clients ignore the one in a block's start.
func (e *encoder) Block(dst []byte, item dialect.Item) []byte {
	block := blockOf(item)
	input := string(block.Input)
	if input == "" {
		return e.stop(e.start(dst, block, item.Extra))
	}
	block.Input = json.RawMessage("{}")
	dst = e.start(dst, block, item.Extra)
	return e.stop(e.extend(dst, blockJSON{Type: "input_json_delta", PartialJSON: input}))
}

func (e *encoder) End(dst []byte, outcome dialect.Outcome) []byte {
	extra := outcome.Finish.Extra
	dst = appendEvent(e.begin(dst), eventJSON{
		Type: "message_delta", Delta: dialect.AppendJSON(nil, stopOf(outcome.Finish), inDelta(extra)),
		Usage: usageOf(outcome), ContextManagement: readExtra(extra).ContextManagement,
	})
	return appendEvent(dst, eventJSON{Type: "message_stop"})
}

// inDelta is a message's unmodelled members, less those that stand beside the delta.
func inDelta(extra *llm.Extra) *llm.Extra {
	message, err := jsondoc.Parse(extra.For(wire).JSON)
	if err != nil {
		return nil // There are none.
	}
	return dialect.Extra(wire, message, "usage", "context_management")
}

func (*encoder) Fail(dst []byte, problem dialect.Problem) []byte {
	return fmt.Appendf(dst, "event: error\ndata: %s\n\n", errorBody(problem))
}

// KeepAlive keeps the API's order, in which message_start is the first event.
func (e *encoder) KeepAlive(dst []byte) []byte {
	return appendEvent(e.begin(dst), eventJSON{Type: "ping"})
}

func (*encoder) FailsInStream(dialect.Problem) bool { return false }
