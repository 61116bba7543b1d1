package chat

import (
	"encoding/json"
	"slices"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

// typeEncrypted is the type of the entries of reasoning_details that carry our state.
const typeEncrypted = "reasoning.encrypted"

// envelope is a whole completion, or one chunk of a stream.
type envelope struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
}

// choice ends an answer. It has a message or a delta.
type choice struct {
	Index        int       `json:"index"`
	Message      *message  `json:"message,omitempty"`
	Delta        *adjuncts `json:"delta,omitempty"`
	Logprobs     *struct{} `json:"logprobs"`
	FinishReason string    `json:"finish_reason"`
	NativeReason string    `json:"native_finish_reason,omitempty"`
}

type message struct {
	Role      llm.Role `json:"role"`
	Content   *string  `json:"content"`
	Refusal   *string  `json:"refusal"`
	Reasoning string   `json:"reasoning_content,omitempty"`
	adjuncts
}

// adjuncts is what a message has beside its text and reasoning.
type adjuncts struct {
	Details     []detail          `json:"reasoning_details,omitempty"`
	Annotations []json.RawMessage `json:"annotations,omitempty"`
	ToolCalls   []json.RawMessage `json:"tool_calls,omitempty"`
}

type detail struct {
	Type  string `json:"type"`
	Data  string `json:"data"`
	Index int    `json:"index"`
}

// note keeps an item's state and annotations.
func (a *adjuncts) note(item dialect.Item) {
	if item.State != "" && item.State != dialect.EncodeState(nil) {
		a.Details = append(a.Details, detail{Type: typeEncrypted, Data: item.State, Index: len(a.Details)})
	}
	var text struct{ Annotations []json.RawMessage }
	if item.Kind == llm.BlockText && item.Extra != nil && json.Unmarshal(item.Extra.JSON, &text) == nil {
		a.Annotations = append(a.Annotations, text.Annotations...)
	}
}

type toolCall struct {
	// Index is set only in a stream.
	Index    *int          `json:"index,omitempty"`
	ID       string        `json:"id"`
	Type     string        `json:"type"`
	Function *functionCall `json:"function,omitempty"`
	Custom   *customCall   `json:"custom,omitempty"`
}

type functionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type customCall struct {
	Name  string `json:"name"`
	Input string `json:"input"`
}

func callJSON(item dialect.Item, index *int) json.RawMessage {
	from := item.ToolCall
	call := toolCall{Index: index, ID: from.ID}
	if from.FreeForm {
		call.Type, call.Custom = typeCustom, &customCall{from.Name, from.Arguments}
	} else {
		call.Type, call.Function = typeFunction, &functionCall{from.Name, from.Arguments}
	}
	return dialect.AppendJSON(nil, call, item.Extra)
}

func messageOf(items []dialect.Item) *message {
	m := &message{Role: llm.RoleAssistant}
	var all llm.Message
	for _, item := range items {
		m.note(item)
		all.Blocks = append(all.Blocks, item.Block)
		if isCall(item) {
			m.ToolCalls = append(m.ToolCalls, callJSON(item, nil))
		}
	}
	if text := all.Text(); text != "" || len(m.ToolCalls) == 0 {
		m.Content = &text
	}
	m.Reasoning = all.Reasoning()
	return m
}

func isCall(item dialect.Item) bool { return item.Kind == llm.BlockToolCall }

// finishOf keeps to OpenAI's reasons, on which clients' loops turn. A provider's other word goes beside it.
func finishOf(outcome dialect.Outcome) choice {
	c := choice{FinishReason: "stop"}
	if outcome.Finish.Reason == llm.FinishMaxTokens {
		c.FinishReason = "length"
	} else if slices.ContainsFunc(outcome.Items, isCall) {
		c.FinishReason = "tool_calls"
	}
	if own := outcome.Finish.ProviderReason; own != c.FinishReason {
		c.NativeReason = own
	}
	return c
}

type usage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	Total         int `json:"total_tokens"`
	PromptDetails struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens,omitempty"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

func usageOf(from llm.Usage) *usage {
	u := &usage{Prompt: from.PromptTokens(), Completion: from.OutputTokens, Total: from.PromptTokens() + from.OutputTokens}
	u.PromptDetails.Cached, u.PromptDetails.CacheWrite = from.CacheReadTokens, from.CacheWriteTokens
	u.CompletionDetails.Reasoning = from.ReasoningTokens
	return u
}
