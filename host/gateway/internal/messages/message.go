package messages

import (
	"cmp"
	"encoding/json"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

type messageJSON struct {
	ID      string            `json:"id"`
	Type    string            `json:"type"`
	Role    llm.Role          `json:"role"`
	Model   string            `json:"model"`
	Content []json.RawMessage `json:"content"`
	stopJSON
	Usage json.RawMessage `json:"usage"`
}

type stopJSON struct {
	Reason   *string `json:"stop_reason"`
	Sequence *string `json:"stop_sequence"`
}

type usageJSON struct {
	Input      int           `json:"input_tokens"`
	CacheWrite int           `json:"cache_creation_input_tokens"`
	CacheRead  int           `json:"cache_read_input_tokens"`
	Output     int           `json:"output_tokens"`
	Details    outputDetails `json:"output_tokens_details,omitzero"`
}

type outputDetails struct {
	Thinking int `json:"thinking_tokens"`
}

// blockJSON is a content block, or a delta to one.
type blockJSON struct {
	Type        string          `json:"type"`
	Text        *string         `json:"text,omitempty"`
	Thinking    *string         `json:"thinking,omitempty"`
	Signature   *string         `json:"signature,omitempty"`
	Data        string          `json:"data,omitempty"`
	ID          string          `json:"id,omitempty"`
	Name        string          `json:"name,omitempty"`
	Input       json.RawMessage `json:"input,omitempty"`
	PartialJSON string          `json:"partial_json,omitempty"`
	Citation    json.RawMessage `json:"citation,omitempty"`
}

func emptyMessage(meta dialect.Meta) messageJSON {
	return messageJSON{ID: "msg_" + meta.ID, Type: "message", Role: llm.RoleAssistant, Model: meta.Model, Content: []json.RawMessage{}, Usage: usageOf(dialect.Outcome{})}
}

func (e *encoder) Whole(dst []byte, outcome dialect.Outcome) []byte {
	message := emptyMessage(e.meta)
	for _, item := range outcome.Items {
		message.Content = append(message.Content, dialect.AppendJSON(nil, blockOf(item), item.Extra))
	}
	message.stopJSON, message.Usage = stopOf(outcome.Finish), usageOf(outcome)
	return dialect.AppendJSON(dst, message, outcome.Finish.Extra)
}

// blockOf leaves the rest of the block to the item's Extra.
func blockOf(item dialect.Item) blockJSON {
	switch {
	case item.Kind == llm.BlockText:
		return blockJSON{Type: "text", Text: &item.Text}
	case item.Kind == llm.BlockReasoning && item.Text == "":
		return blockJSON{Type: "redacted_thinking", Data: item.State}
	case item.Kind == llm.BlockReasoning:
		return blockJSON{Type: "thinking", Thinking: &item.Text, Signature: &item.State}
	case item.Kind == llm.BlockToolCall:
		return blockJSON{Type: "tool_use", ID: item.ToolCall.ID, Name: item.ToolCall.Name, Input: inputOf(item.ToolCall)}
	default:
		hosted := readExtra(item.Extra)
		return blockJSON{Type: hosted.Type, Input: hosted.Input}
	}
}

func inputOf(call *llm.ToolCall) json.RawMessage {
	if call.FreeForm { // The API has no such calls, and an input must be JSON.
		return append(dialect.Quote([]byte(`{"input":`), call.Arguments), '}')
	}
	return json.RawMessage(call.Arguments)
}

// extraJSON is the members of a provider's block or message that have a place of their own in a stream.
type extraJSON struct {
	Type              string            `json:"type"`
	Input             json.RawMessage   `json:"input"`
	Citations         []json.RawMessage `json:"citations"`
	ContextManagement json.RawMessage   `json:"context_management"`
	Usage             json.RawMessage   `json:"usage"`
}

func readExtra(extra *llm.Extra) (read extraJSON) {
	if extra != nil {
		_ = json.Unmarshal(extra.JSON, &read) // A member of another shape has no such place.
	}
	return read
}

// stopOf keeps the provider's reason unless the host has found that the answer ended otherwise.
func stopOf(finish llm.Finish) (stop stopJSON) {
	switch {
	case finish.Reason == llm.FinishMaxTokens:
		stop.Reason = new("max_tokens")
	case finish.Reason == llm.FinishToolCalls:
		stop.Reason = new("tool_use")
	case finish.ProviderReason == "tool_use":
		stop.Reason = new("end_turn")
	default:
		stop.Reason = new(cmp.Or(finish.ProviderReason, "end_turn"))
		if finish.StopSequence != "" {
			stop.Sequence = &finish.StopSequence
		}
	}
	return stop
}

// usageOf adds what only this wire counts, such as the uses of hosted tools.
func usageOf(outcome dialect.Outcome) json.RawMessage {
	u := outcome.Usage
	return dialect.AppendJSON(nil, usageJSON{
		Input: u.InputTokens, CacheWrite: u.CacheWriteTokens, CacheRead: u.CacheReadTokens,
		Output: u.OutputTokens, Details: outputDetails{u.ReasoningTokens},
	}, &llm.Extra{JSON: readExtra(outcome.Finish.Extra).Usage})
}
