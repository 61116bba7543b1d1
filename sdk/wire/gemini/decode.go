package gemini

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/go-faster/jx"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonr"
)

// These keep a finish small. Members past either limit are left out of it.
const (
	maxOthers     = 32
	maxOtherBytes = 64 << 10
)

// NewDecoder returns a decoder for one response, which writes to out.
//
// A stream is complete if it ends after a finishReason that no content followed. What Gemini
// says of the whole answer, such as groundingMetadata, is in [llm.Finish.Extra].
func NewDecoder(out *sdk.Writer, options Options) provider.Decoder {
	return &decoder{out: out, firstCallOnly: options.FirstCallOnly, callIDs: make(map[string]bool), others: make(map[string]json.RawMessage)}
}

type decoder struct {
	out           *sdk.Writer
	firstCallOnly bool
	json          jx.Decoder
	chunk         chunk

	// open is the text or reasoning that the next part may continue, or nil.
	open     *sdk.Block
	openKind llm.BlockKind
	callIDs  map[string]bool
	others   map[string]json.RawMessage
	reason   string
}

func (d *decoder) Event(event provider.Event) (provider.Progress, error) {
	data := bytes.TrimSpace(event.Data)
	switch name := string(event.Name); {
	case name == "error":
		return provider.Done, provider.NewError(data)
	case string(data) == "[DONE]": // Some proxies add it.
		return provider.Done, nil
	case name == "ping" || name == "keepalive":
		return d.progress(), nil
	}
	if err := d.parse(data); err != nil {
		return provider.Done, err
	}
	for _, source := range d.chunk.parts {
		if err := d.part(source); err != nil {
			return provider.Done, provider.Malformed(data, err)
		}
	}
	if err := d.note(&d.chunk); err != nil {
		return provider.Done, err
	}
	return d.progress(), nil
}

// progress waits for the end of the body after a finishReason that came with
// content, because some servers put one on every chunk.
func (d *decoder) progress() provider.Progress {
	if d.reason != "" && len(d.chunk.parts) == 0 {
		return provider.Trailing
	}
	return provider.Streaming
}

func (d *decoder) parse(data []byte) error {
	d.json.ResetBytes(data)
	err := d.chunk.parse(&d.json)
	if err != nil || d.chunk.maybeError || !d.chunk.hasCandidate {
		if reported := provider.FindError(data); reported != nil {
			return reported
		}
	}
	if err != nil {
		return provider.Malformed(data, err)
	}
	return nil
}

func (d *decoder) part(source jx.Raw) error {
	var p part
	d.json.ResetBytes(source)
	if err := jsonr.Object(&d.json, p.field); err != nil {
		return err
	}
	switch {
	case p.isCall && p.call.Name == "":
		return errors.New("a tool call has no name")
	case p.isCall:
		d.call(&p)
	case p.hasUnknown && !p.hasText:
		d.begin(llm.BlockOpaque)
		d.open.Extra = &llm.Extra{Wire: llm.WireGemini, JSON: bytes.Clone(bytes.TrimSpace(source))}
		d.endOpen()
	default:
		d.write(&p)
		if p.text == "" {
			return nil
		}
	}
	d.reason = "" // The answer went on, so it has to end again.
	return nil
}

// write continues the open block unless the kind changes or it would get a second signature.
func (d *decoder) write(p *part) {
	if p.text == "" && p.signature == "" {
		return
	}
	kind := llm.BlockText
	if p.thought {
		kind = llm.BlockReasoning
	}
	if d.open == nil || d.openKind != kind || p.signature != "" && d.open.Replay != nil {
		d.begin(kind)
	}
	d.open.Write(p.text)
	p.sign(d.open)
}

func (d *decoder) call(p *part) {
	if d.firstCallOnly && len(d.callIDs) > 0 {
		return
	}
	if d.callIDs[p.call.ID] {
		p.call.ID = "" // The writer makes one up.
	}
	d.callIDs[p.call.ID] = true
	d.endOpen()
	block := d.out.OpenToolCall(p.call)
	p.sign(block)
	block.End()
}

func (p *part) sign(block *sdk.Block) {
	if p.signature != "" {
		block.Replay = &llm.Replay{Wire: llm.WireGemini, Data: p.signature}
	}
}

func (d *decoder) begin(kind llm.BlockKind) {
	d.endOpen()
	d.open, d.openKind = d.out.Open(kind), kind
}

func (d *decoder) endOpen() {
	if d.open != nil {
		d.open.End()
		d.open = nil
	}
}

// note takes what a chunk says about the answer as a whole.
func (d *decoder) note(c *chunk) error {
	if c.usage != (usage{}) {
		d.out.Usage(c.usage.disjoint())
	}
	for _, m := range c.others {
		if len(m.key)+len(m.value) <= maxOtherBytes && (len(d.others) < maxOthers || d.others[string(m.key)] != nil) {
			d.others[string(m.key)] = append(d.others[string(m.key)][:0], m.value...)
		}
	}
	if isSpecified(c.blockReason) {
		return llm.Failf(llm.CodeContentBlocked, "%s", explained("the prompt was blocked with the reason "+c.blockReason, c.blockMessage))
	}
	if !isSpecified(c.finishReason) {
		return nil
	}
	if d.reason = c.finishReason; normalEnd(d.reason) == "" {
		return abnormalEnd(d.reason, c.finishMessage)
	}
	return nil
}

// isSpecified is false for an enum's zero value, which some servers spell out.
func isSpecified(reason string) bool {
	return reason != "" && !strings.HasSuffix(reason, "_UNSPECIFIED")
}

func (d *decoder) End() error {
	if d.reason == "" {
		return provider.ErrIncomplete
	}
	finish := llm.Finish{Reason: normalEnd(d.reason), ProviderReason: d.reason, Extra: &llm.Extra{Wire: llm.WireGemini}}
	if finish.Reason == llm.FinishStop && len(d.callIDs) > 0 {
		finish.Reason = llm.FinishToolCalls
	}
	if len(d.others) > 0 {
		finish.Extra.JSON, _ = json.Marshal(d.others) // Each value has been parsed.
	}
	d.out.Finish(finish)
	return nil
}

// normalEnd returns the finish for a reason that ends a whole answer, and "" for any other.
func normalEnd(reason string) llm.FinishReason {
	switch reason {
	case "STOP":
		return llm.FinishStop
	case "MAX_TOKENS", "CONTINUATION":
		return llm.FinishMaxTokens
	default:
		return ""
	}
}

func abnormalEnd(reason, detail string) error {
	message := explained("the model stopped with the finishReason "+reason, detail)
	switch strings.TrimPrefix(reason, "IMAGE_") {
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "MODEL_ARMOR":
		return llm.Failf(llm.CodeContentBlocked, "%s", message)
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL":
		return llm.Failf(llm.CodeMalformedResponse, "%s", message)
	case "MISSING_THOUGHT_SIGNATURE":
		return llm.Failf(llm.CodeInvalidRequest, "%s", message)
	case "MALFORMED_RESPONSE": // A passing fault of Google's, worth another attempt.
		return llm.Failf(llm.CodeServer, "%s", message)
	default:
		return &provider.Error{Code: reason, Message: message}
	}
}

func explained(message, detail string) string {
	if detail == "" {
		return message
	}
	return message + ": " + detail
}
