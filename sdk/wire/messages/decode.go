package messages

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-faster/jx"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonr"
)

// NewDecoder returns a decoder for one response, which writes to out.
// A stream is complete once it has a stop reason and message_stop.
func NewDecoder(out *sdk.Writer, _ Options) provider.Decoder {
	return &decoder{out: out, open: make(map[int]*block), message: make(members), counted: make(members)}
}

type decoder struct {
	out   *sdk.Writer
	json  jx.Decoder
	event event

	open map[int]*block
	// message has the top-level members so far, and counted those of its usage.
	message members
	counted members
	usage   usageJSON
	held    jsonr.Held

	hasBlocks, lostBlock, stopped bool
}

func (d *decoder) Event(event provider.Event) (provider.Progress, error) {
	data := bytes.TrimSpace(event.Data)
	switch name := string(event.Name); {
	case name == "error":
		return provider.Done, provider.NewError(data)
	case name == "ping":
		return provider.Streaming, nil
	case string(data) == "[DONE]":
		return provider.Done, nil
	}
	d.json.ResetBytes(data)
	e := &d.event
	err := e.parse(&d.json)
	if err != nil || e.maybeError || len(e.kind) == 0 || string(e.kind) == "error" {
		if reported := provider.FindError(data); reported != nil {
			return provider.Done, reported
		}
	}
	if len(e.kind) == 0 {
		e.kind = append(e.kind, event.Name...)
	}
	if err == nil {
		err = d.apply(e, data)
	}
	switch {
	case err != nil:
		return provider.Done, provider.Malformed(data, err)
	case d.stopped:
		return provider.Done, nil
	case d.isWritten(e):
		return provider.Streaming, nil
	default:
		return provider.Streaming, d.held.Add(len(data))
	}
}

// isWritten reports whether an event that was applied has left nothing behind in the decoder.
func (d *decoder) isWritten(e *event) bool {
	return string(e.kind) == "content_block_delta" && d.open[e.index].kind != llm.BlockOpaque && e.signature == "" && e.citation == nil
}

func (d *decoder) apply(e *event, data []byte) error {
	switch string(e.kind) {
	case "content_block_delta":
		if b := d.open[e.index]; b != nil {
			return b.extend(e, data)
		}
		return errors.New("the delta's block is not open")
	case "content_block_start":
		return d.start(e.index, parseMembers(parseMembers(data)["content_block"]))
	case "content_block_stop":
		d.stop(e.index)
	case "message_start":
		return d.startMessage(parseMembers(parseMembers(data)["message"]))
	case "message_delta":
		update := parseMembers(data)
		d.update(parseMembers(update["delta"]))
		delete(update, "delta")
		d.update(update)
	case "message_stop":
		d.stopped = true
	}
	return nil
}

func (d *decoder) startMessage(message members) error {
	if d.hasBlocks {
		return errors.New("a second message starts inside the first")
	}
	d.update(message)
	var content []members
	_ = json.Unmarshal(message["content"], &content) // It is empty, unless a hosted tool has the answer ready.
	for i, whole := range content {
		if err := d.start(i, whole); err != nil {
			return err
		}
		d.stop(i)
	}
	return nil
}

func (d *decoder) start(index int, start members) error {
	if d.open[index] != nil {
		return errors.New("the block is open already")
	}
	b, err := startBlock(start, d.out)
	if err == nil {
		d.open[index], d.hasBlocks = b, true
	}
	return err
}

func (d *decoder) stop(index int) {
	if b := d.open[index]; b != nil {
		delete(d.open, index)
		d.lostBlock = !b.stop(d.out) || d.lostBlock
	}
}

func (d *decoder) update(message members) {
	if d.message.take(message); message.has("usage") {
		d.counted.take(parseMembers(message["usage"]))
		// Counts are totals, so each replaces the last. One that cannot be read spoils no answer.
		_ = json.Unmarshal(message["usage"], &d.usage)
		if usage := d.usage.counts(); usage != (llm.Usage{}) {
			d.out.Usage(usage)
		}
	}
}

func (d *decoder) End() error {
	reason := d.message.text("stop_reason")
	finish := llm.Finish{Reason: normalEnd(reason), ProviderReason: reason, StopSequence: d.message.text("stop_sequence")}
	switch {
	case reason != "" && finish.Reason == "":
		return abnormalEnd(reason, parseMembers(d.message["stop_details"]).text("explanation"))
	case !d.stopped:
		return provider.ErrIncomplete
	case reason == "":
		return fmt.Errorf("%w: message_stop came without a stop reason", provider.ErrIncomplete)
	}
	for _, index := range slices.Sorted(maps.Keys(d.open)) {
		d.stop(index)
	}
	if d.lostBlock && finish.Reason != llm.FinishMaxTokens {
		return llm.Failf(llm.CodeMalformedResponse, "the input of a provider-hosted tool is not whole JSON")
	}
	d.message["usage"] = d.counted.without("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens", "output_tokens_details")
	finish.Extra = wireExtra(d.message.without("type", "id", "model", "role", "content", "stop_reason", "stop_sequence"))
	d.out.Finish(finish)
	return nil
}

// normalEnd returns the finish for a reason that ends a whole answer, and "" for any other.
func normalEnd(reason string) llm.FinishReason {
	switch reason {
	case "end_turn", "stop_sequence", "pause_turn", "compaction":
		return llm.FinishStop
	case "tool_use":
		return llm.FinishToolCalls
	case "max_tokens":
		return llm.FinishMaxTokens
	default:
		return ""
	}
}

func abnormalEnd(reason, explanation string) error {
	message := cmp.Or(explanation, "the model stopped") + " (stop_reason " + reason + ")"
	if reason == "refusal" || reason == "sensitive" {
		return llm.Failf(llm.CodeContentBlocked, "%s", message)
	}
	return &provider.Error{Code: reason, Message: message}
}

// usageJSON has floats because some servers write counts as 12.0.
type usageJSON struct {
	Input      float64 `json:"input_tokens"`
	CacheRead  float64 `json:"cache_read_input_tokens"`
	CacheWrite float64 `json:"cache_creation_input_tokens"`
	Output     float64 `json:"output_tokens"`
	Details    struct {
		Thinking float64 `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

func (u usageJSON) counts() llm.Usage {
	count := func(n float64) int { return int(min(max(n, 0), 1<<31-1)) }
	return llm.Usage{
		InputTokens: count(u.Input), CacheReadTokens: count(u.CacheRead), CacheWriteTokens: count(u.CacheWrite),
		OutputTokens: count(u.Output), ReasoningTokens: count(min(u.Details.Thinking, u.Output)),
	}
}
