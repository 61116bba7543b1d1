package chat

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonr"
)

// annotationsStart begins the extra of an answer's text.
const annotationsStart = `{"annotations":`

// NewDecoder returns a decoder for one response, which writes to out.
//
// A stream is complete once it has a finish_reason, and needs [DONE] as well if content
// followed that. [DONE] alone completes it only under [Options.NoFinishReason].
func NewDecoder(out *sdk.Writer, options Options) provider.Decoder {
	return &decoder{out: out, doneSuffices: options.NoFinishReason}
}

type decoder struct {
	out          *sdk.Writer
	doneSuffices bool
	json         jx.Decoder
	chunk        chunk

	calls   calls
	details details
	held    jsonr.Held
	// reasoning is the open block. The first one holds the state of all.
	reasoning, firstReasoning *sdk.Block
	// reasoningField is where the reasoning came, and opaque is Copilot's signature of it.
	reasoningField, opaque string
	annotations            [][]byte
	text, thought          jsonr.Joiner
	hasText                bool

	reason      string
	sawLength   bool // and no content since
	garbled     bool // a router says that the model wrote nothing it could read
	needsDone   bool
	done        bool
	endsOnDelta bool // the finish_reason came with content, as it does from servers that put one on every chunk
}

func (d *decoder) Event(event provider.Event) (provider.Progress, error) {
	data := bytes.TrimSpace(event.Data)
	if string(event.Name) == "error" {
		return provider.Done, provider.NewError(data)
	}
	if d.done = string(data) == "[DONE]"; d.done {
		return provider.Done, nil
	}
	if name := string(event.Name); name != "ping" && name != "keepalive" {
		if err := d.parse(data); err != nil {
			return provider.Done, err
		}
		d.apply(&d.chunk)
		if err := d.hold(&d.chunk, len(data)); err != nil {
			return provider.Done, err
		}
	}
	if d.reason != "" && !d.needsDone && !d.endsOnDelta {
		return provider.Trailing, nil
	}
	return provider.Streaming, nil
}

func (d *decoder) parse(data []byte) error {
	d.json.ResetBytes(data)
	c := &d.chunk
	err := c.parse(&d.json)
	if err != nil || c.maybeError || !c.hasChoice && c.usage == nil {
		if reported := provider.FindError(data); reported != nil {
			return reported
		}
	}
	if err != nil {
		return provider.Malformed(data, err)
	}
	if reported := provider.FindError(c.choiceError); reported != nil {
		return reported
	}
	return nil
}

func (d *decoder) apply(c *chunk) {
	hasContent := d.think(c) || !c.text.Empty()
	if d.reasoning != nil && !c.text.Empty() {
		d.endReasoning()
	}
	d.out.Text(d.text.Join(&c.text))
	d.hasText = d.hasText || !c.text.Empty()
	if c.annotations.Type() == jx.Array {
		if items := bytes.TrimSpace(c.annotations[1 : len(c.annotations)-1]); len(items) > 0 {
			d.annotations = append(d.annotations, bytes.Clone(items))
		}
	}
	for i := range c.fragments {
		hasContent = d.calls.add(&c.fragments[i], d.out) || hasContent
	}
	if c.usage != nil {
		if usage := parseUsage(c.usage); usage != (llm.Usage{}) {
			d.out.Usage(usage)
		}
	}
	d.needsDone = d.needsDone || hasContent && d.reason != ""
	// The last reason wins, but none takes back a failure.
	if c.finishReason != "" && (d.reason == "" || normalEnd(d.reason) != "") {
		d.reason = c.finishReason
	}
	d.endsOnDelta = hasContent
	d.garbled = d.garbled || strings.HasPrefix(c.nativeReason, "MALFORMED_")
	length := normalEnd(c.finishReason) == llm.FinishMaxTokens || normalEnd(c.nativeReason) == llm.FinishMaxTokens
	d.sawLength = length || d.sawLength && !hasContent
}

// hold counts what a chunk of the given size has added to the state that waits for the end.
func (d *decoder) hold(c *chunk, size int) error {
	if len(c.fragments) > 0 && d.calls.nameless > 0 {
		return d.held.Add(size)
	}
	return d.held.Add(len(c.details) + len(c.annotations))
}

// think writes the chunk's reasoning, which some servers send twice, and reports whether it had any.
func (d *decoder) think(c *chunk) bool {
	if c.details != nil {
		d.details.add(c.details)
	}
	d.opaque = cmp.Or(c.opaque, d.opaque)
	for i := range c.reasoning {
		if c.reasoning[i].Empty() {
			continue
		}
		if d.reasoning == nil {
			d.reasoning, d.reasoningField = d.out.ReasoningBlock(), reasoningFields()[i]
			if c.inParts {
				d.reasoningField = thinkingPart
			}
		}
		d.reasoning.Write(d.thought.Join(&c.reasoning[i]))
		return true
	}
	return false
}

func (d *decoder) End() error {
	finish := llm.Finish{Reason: normalEnd(d.reason), ProviderReason: d.reason, Extra: &llm.Extra{Wire: llm.WireChat, JSON: d.chunk.unmodelled.object()}}
	switch {
	case d.reason == "" && d.done && d.doneSuffices:
		finish.Reason = llm.FinishStop
	case d.reason != "" && finish.Reason == "":
		return abnormalEnd(d.reason)
	case d.reason == "", d.needsDone && !d.done:
		return provider.ErrIncomplete
	}
	if finish.Reason != llm.FinishMaxTokens && d.sawLength && d.calls.noneOrUnfinished() {
		finish.Reason, finish.ProviderReason = llm.FinishMaxTokens, "length"
	}
	if finish.Reason != llm.FinishMaxTokens && d.calls.nameless > 0 {
		return llm.Failf(llm.CodeMalformedResponse, "a tool call has no name")
	}
	if finish.Reason != llm.FinishMaxTokens && d.garbled && !d.hasText && len(d.calls.all) == 0 {
		return llm.Failf(llm.CodeEmptyResponse, "the provider could not read what the model wrote")
	}
	d.completeBlocks(&finish)
	d.out.Finish(finish)
	return nil
}

// endReasoning closes the block when the text begins, so that a client gets its state in time.
func (d *decoder) endReasoning() {
	d.reasoning.Write(d.thought.Rest())
	d.reasoning.Replay = &llm.Replay{Wire: llm.WireChat, Data: d.reasoningField}
	if d.firstReasoning == nil {
		d.firstReasoning = d.reasoning
		d.reasoning.Replay.Data = d.reasoningState()
	}
	d.reasoning.End()
	d.reasoning = nil
}

func (d *decoder) reasoningState() string {
	if len(d.details) > 0 {
		return d.details.String()
	}
	if d.opaque != "" {
		return d.reasoningField + " " + d.opaque
	}
	return d.reasoningField
}

// completeBlocks adds what is known only at the end.
func (d *decoder) completeBlocks(finish *llm.Finish) {
	d.out.Text(d.text.Rest())
	state := llm.Replay{Wire: llm.WireChat, Data: d.reasoningState()}
	if d.reasoning != nil {
		d.endReasoning()
	}
	if first := d.firstReasoning; first == nil && state.Data != "" {
		d.out.ReasoningBlock().Replay = &state
	} else if first != nil && *first.Replay != state {
		finish.Replays = []llm.BlockReplay{{Index: first.Index(), Replay: state}}
	}
	if d.hasText && len(d.annotations) > 0 {
		list := slices.Concat([]byte(annotationsStart+"["), bytes.Join(d.annotations, []byte(",")), []byte("]}"))
		d.out.TextBlock().Extra = &llm.Extra{Wire: llm.WireChat, JSON: list}
	}
}

// normalEnd returns the finish for a reason that ends a whole answer, and "" for any other.
func normalEnd(reason string) llm.FinishReason {
	switch strings.ToLower(reason) {
	case "stop", "end", "end_turn", "stop_sequence", "eos", "eos_token":
		return llm.FinishStop
	case "tool_calls", "function_call", "tool_use":
		return llm.FinishToolCalls
	case "length", "model_length", "max_tokens", "max_output_tokens":
		return llm.FinishMaxTokens
	default:
		return ""
	}
}

func abnormalEnd(reason string) error {
	message := "the model stopped with the finish_reason " + reason
	switch strings.ToLower(reason) {
	case "content_filter", "sensitive", "safety", "refusal", "recitation", "prohibited_content":
		return llm.Failf(llm.CodeContentBlocked, "%s", message)
	case "network_error":
		return llm.Failf(llm.CodeTransport, "%s", message)
	case "error":
		return llm.Failf(llm.CodeServer, "%s", message)
	default:
		return &provider.Error{Code: reason, Message: message}
	}
}
