package responses

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

// The statuses of a response or an item.
const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
	failed     = "failed"
)

type response struct {
	ID         string               `json:"id"`
	Object     string               `json:"object"`
	CreatedAt  int64                `json:"created_at"`
	Status     string               `json:"status"`
	Model      string               `json:"model"`
	Error      *dialect.OpenAIError `json:"error"`
	Incomplete *incompleteDetails   `json:"incomplete_details"`
	Output     []json.RawMessage    `json:"output"`
	Usage      *usage               `json:"usage"`
	// Store is false whatever was asked for: no later request can refer to this one.
	Store bool `json:"store"`
	settings
}

type incompleteDetails struct {
	Reason string `json:"reason"`
}

// settings is what a response repeats of its request.
type settings struct {
	Instructions    json.RawMessage `json:"instructions"`
	MaxOutputTokens json.RawMessage `json:"max_output_tokens"`
	Metadata        json.RawMessage `json:"metadata"`
	Parallel        json.RawMessage `json:"parallel_tool_calls"`
	Reasoning       json.RawMessage `json:"reasoning"`
	Temperature     json.RawMessage `json:"temperature"`
	Text            json.RawMessage `json:"text"`
	ToolChoice      json.RawMessage `json:"tool_choice"`
	Tools           json.RawMessage `json:"tools"`
	TopP            json.RawMessage `json:"top_p"`
}

func settingsOf(body jsondoc.Value) settings {
	get := func(key, otherwise string) json.RawMessage {
		if v := body.Get(key); v.Exists() {
			return v.Raw()
		}
		return json.RawMessage(otherwise)
	}
	return settings{
		Instructions: get("instructions", "null"), MaxOutputTokens: get("max_output_tokens", "null"), Metadata: get("metadata", "{}"),
		Parallel: get("parallel_tool_calls", "true"), Reasoning: get("reasoning", "null"), Temperature: get("temperature", "null"),
		Text: get("text", `{"format":{"type":"text"}}`), ToolChoice: get("tool_choice", `"auto"`), Tools: get("tools", "[]"), TopP: get("top_p", "null"),
	}
}

type usage struct {
	Input        int `json:"input_tokens"`
	InputDetails struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
	Output        int `json:"output_tokens"`
	OutputDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
	Total int `json:"total_tokens"`
}

func usageOf(counts llm.Usage) *usage {
	u := &usage{Input: counts.PromptTokens(), Output: counts.OutputTokens, Total: counts.PromptTokens() + counts.OutputTokens}
	u.InputDetails.Cached, u.InputDetails.CacheWrite = counts.CacheReadTokens, counts.CacheWriteTokens
	u.OutputDetails.Reasoning = counts.ReasoningTokens
	return u
}

// outputItem has the members of all the items that are not opaque.
type outputItem struct {
	ID        string  `json:"id"`
	Type      string  `json:"type"`
	Status    string  `json:"status,omitempty"`
	Role      string  `json:"role,omitempty"`
	Content   []part  `json:"content,omitzero"`
	Summary   []part  `json:"summary,omitzero"`
	State     string  `json:"encrypted_content,omitempty"`
	CallID    string  `json:"call_id,omitempty"`
	Namespace string  `json:"namespace,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments *string `json:"arguments,omitempty"`
	Input     *string `json:"input,omitempty"`
}

// part is a message's text or reasoning's summary.
type part struct {
	Type        string            `json:"type"`
	Text        string            `json:"text"`
	Annotations []json.RawMessage `json:"annotations,omitzero"`
	Logprobs    json.RawMessage   `json:"logprobs,omitempty"`
}

func partOf(b llm.Block) part {
	if b.Kind == llm.BlockReasoning {
		return part{Type: "summary_text", Text: b.Text}
	}
	var extra struct{ Annotations []json.RawMessage }
	if b.Extra == nil || json.Unmarshal(b.Extra.JSON, &extra) != nil || extra.Annotations == nil {
		extra.Annotations = []json.RawMessage{}
	}
	return part{Type: "output_text", Text: b.Text, Annotations: extra.Annotations, Logprobs: json.RawMessage("[]")}
}

func (e *encoder) itemID(b llm.Block, index int) string {
	prefix := "msg_"
	switch {
	case b.Kind == llm.BlockReasoning:
		prefix = "rs_"
	case b.ToolCall != nil && b.ToolCall.FreeForm:
		prefix = "ctc_"
	case b.ToolCall != nil:
		prefix = "fc_"
	}
	return prefix + e.meta.ID + strconv.Itoa(index)
}

// item is the JSON of an item. A call that is in progress has no arguments yet.
func (e *encoder) item(item dialect.Item, index int, status string) json.RawMessage {
	if item.Kind == llm.BlockOpaque {
		return item.Extra.JSON
	}
	if e.isSearch(item.ToolCall) {
		return searchItem(e.itemID(item.Block, index), status, item.ToolCall)
	}
	out, parts := outputItem{ID: e.itemID(item.Block, index), Status: status}, []part{}
	if item.Text != "" {
		parts = append(parts, partOf(item.Block))
	}
	switch item.Kind {
	case llm.BlockReasoning:
		out.Type, out.Status, out.Summary, out.State = "reasoning", "", parts, item.State
	case llm.BlockToolCall:
		e.fillCall(&out, *item.ToolCall)
	default:
		out.Type, out.Role, out.Content = "message", "assistant", parts
		item.Extra = nil // It belongs to the part.
	}
	return dialect.AppendJSON(nil, out, item.Extra)
}

func (e *encoder) clientName(flat string) toolName {
	return cmp.Or(e.grouped[flat], toolName{name: flat})
}

func (e *encoder) fillCall(out *outputItem, call llm.ToolCall) {
	name := e.clientName(call.Name)
	out.CallID, out.Namespace, out.Name = call.ID, name.namespace, name.name
	if out.Status == inProgress {
		call.Arguments = ""
	}
	if call.FreeForm {
		out.Type, out.Input = "custom_tool_call", &call.Arguments
	} else {
		out.Type, out.Arguments = "function_call", &call.Arguments
	}
}

func (e *encoder) response(status string) response {
	return response{
		ID: "resp_" + e.meta.ID, Object: "response", CreatedAt: e.meta.Created.Unix(), Status: status,
		Model: e.meta.Model, Output: []json.RawMessage{}, settings: e.settings,
	}
}

// final is the response of a call that succeeded.
func (e *encoder) final(outcome dialect.Outcome, output []json.RawMessage) response {
	r := e.response(completed)
	r.Output, r.Usage = append(r.Output, output...), usageOf(outcome.Usage)
	if outcome.Finish.Reason == llm.FinishMaxTokens {
		r.Status, r.Incomplete = incomplete, &incompleteDetails{"max_output_tokens"}
	}
	return r
}
