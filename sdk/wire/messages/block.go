package messages

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

// block is a content block between its start and its stop.
type block struct {
	kind  llm.BlockKind
	start members
	out   *sdk.Block // nil for an opaque block, which goes out once it is whole

	hasArguments bool
	state        []byte // a signature, redacted thinking or an opaque block's input
	citations    []json.RawMessage
	strings      map[string][]byte // the members of an opaque block that its deltas extend
}

func startBlock(start members, out *sdk.Writer) (*block, error) {
	b := &block{start: start}
	switch start.text("type") {
	case "":
		return nil, errors.New("the block has no type")
	case "text":
		b.kind, b.out = llm.BlockText, out.Open(llm.BlockText)
		b.out.Write(start.text("text"))
		_ = json.Unmarshal(start["citations"], &b.citations) // Most have none.
	case "thinking":
		b.kind, b.out, b.state = llm.BlockReasoning, out.Open(llm.BlockReasoning), []byte(start.text("signature"))
		b.out.Write(start.text("thinking"))
	case "redacted_thinking":
		b.kind, b.out, b.state = llm.BlockReasoning, out.Open(llm.BlockReasoning), []byte(redactedPrefix+start.text("data"))
	case "tool_use":
		if start.text("name") == "" {
			return nil, errors.New("the tool call has no name")
		}
		b.kind, b.out = llm.BlockToolCall, out.OpenToolCall(llm.ToolCall{ID: start.text("id"), Name: start.text("name")})
	default:
		b.kind, b.strings = llm.BlockOpaque, make(map[string][]byte)
	}
	return b, nil
}

// extend adds the delta e, which was read from data.
func (b *block) extend(e *event, data []byte) error {
	switch {
	case b.kind == llm.BlockOpaque:
		b.extendOpaque(e, data)
	case b.kind == llm.BlockText && e.thinking == "" && e.arguments == "":
		b.out.Write(e.text)
		if e.citation != nil {
			b.citations = append(b.citations, bytes.Clone(e.citation))
		}
	case b.kind == llm.BlockReasoning && e.text == "" && e.arguments == "":
		b.out.Write(e.thinking)
		b.state = append(b.state, e.signature...)
	case b.kind == llm.BlockToolCall && e.text == "" && e.thinking == "":
		b.out.Write(e.arguments)
		b.hasArguments = b.hasArguments || e.arguments != ""
	default:
		return errors.New("the delta is for another kind of block")
	}
	return nil
}

func (b *block) extendOpaque(e *event, data []byte) {
	b.state = append(b.state, e.arguments...)
	if !e.unknownDelta && e.text == "" && e.thinking == "" && e.signature == "" {
		return
	}
	delta := parseMembers(parseMembers(data)["delta"])
	for key, value := range delta {
		switch {
		case key == "type" || key == "partial_json" || !delta.has(key):
		case value[0] == '"':
			b.strings[key] = append(b.strings[key], delta.text(key)...)
		default:
			b.start[key] = value
		}
	}
}

// stop ends the block, and reports false if it had to be left out because it was cut.
func (b *block) stop(out *sdk.Writer) bool {
	switch b.kind {
	case llm.BlockText:
		if len(b.citations) > 0 {
			b.out.Extra = wireExtra(marshal(members{"citations": marshal(b.citations)}))
		}
	case llm.BlockReasoning:
		b.out.Replay = &llm.Replay{Wire: llm.WireMessages, Data: string(b.state)}
	case llm.BlockToolCall:
		b.stopCall()
	default:
		return b.stopOpaque(out)
	}
	b.out.End()
	return true
}

func (b *block) stopCall() {
	if !b.hasArguments && len(parseMembers(b.start["input"])) > 0 {
		b.out.Write(string(b.start["input"]))
	}
	// A direct caller is the default, and other providers of this wire do not know the member.
	if parseMembers(b.start["caller"]).text("type") == "direct" {
		delete(b.start, "caller")
	}
	if rest := b.start.without("type", "id", "name", "input"); rest != nil {
		b.out.Extra = wireExtra(rest)
	}
}

func (b *block) stopOpaque(out *sdk.Writer) bool {
	if len(b.state) > 0 {
		if !json.Valid(b.state) {
			return false
		}
		b.start["input"] = b.state
	}
	for key, text := range b.strings {
		b.start[key] = marshal(b.start.text(key) + string(text))
	}
	whole := out.Open(llm.BlockOpaque)
	whole.Extra = wireExtra(marshal(b.start))
	whole.End()
	return true
}

func wireExtra(object json.RawMessage) *llm.Extra {
	return &llm.Extra{Wire: llm.WireMessages, JSON: object}
}
