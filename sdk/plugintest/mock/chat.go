package mock

import (
	"iter"
	"strconv"
)

type chatCompletion struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Created int64        `json:"created"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage,omitempty"`
}

type chatChoice struct {
	Index        int          `json:"index"`
	Delta        *chatMessage `json:"delta,omitempty"`
	Message      *chatMessage `json:"message,omitempty"`
	FinishReason *string      `json:"finish_reason"`
}

type chatMessage struct {
	Role      string         `json:"role,omitempty"`
	Content   string         `json:"content,omitempty"`
	Reasoning string         `json:"reasoning_content,omitempty"`
	ToolCalls []chatToolCall `json:"tool_calls,omitempty"`
}

type chatToolCall struct {
	Index    int          `json:"index"`
	ID       string       `json:"id,omitempty"`
	Type     string       `json:"type,omitempty"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments"`
}

type chatUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

type chatError struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	Code    string `json:"code"`
}

func chatWire() wire {
	return wire{
		content:    chatContent,
		ending:     chatEnding,
		whole:      chatWhole,
		errorBody:  chatErrorBody,
		errorEvent: func(e apiError) string { return chatEvent(chatErrorBody(e)) + chatEvent("[DONE]") },
		badEvent:   chatEvent(`{"choices":[{"delta":{"content":oops}}]}`),
		keepAlive:  ": keep-alive\n\n",
	}
}

func chatEvent(data string) string { return "data: " + data + "\n\n" }

func chatContent(req Request, reply Reply) iter.Seq[string] {
	return func(yield func(string) bool) {
		for delta := range chatDeltas(reply) {
			if !yield(chatEvent(chatObject(req, "chat.completion.chunk", chatChoice{Delta: &delta}, nil))) {
				return
			}
		}
	}
}

func chatDeltas(reply Reply) iter.Seq[chatMessage] {
	return func(yield func(chatMessage) bool) {
		if !yield(chatMessage{Role: "assistant"}) {
			return
		}
		for word := range words(reply.Reasoning) {
			if !yield(chatMessage{Reasoning: word}) {
				return
			}
		}
		for word := range words(reply.Text) {
			if !yield(chatMessage{Content: word}) {
				return
			}
		}
		for i, call := range reply.ToolCalls {
			half := firstHalf(call.Arguments)
			start := chatToolCall{i, call.ID, "function", chatFunction{call.Name, half}}
			rest := chatToolCall{Index: i, Function: chatFunction{Arguments: call.Arguments[min(len(half), len(call.Arguments)):]}}
			if !yield(chatMessage{ToolCalls: []chatToolCall{start}}) || !yield(chatMessage{ToolCalls: []chatToolCall{rest}}) {
				return
			}
		}
	}
}

func chatEnding(req Request, reply Reply) string {
	choice := chatChoice{Delta: &chatMessage{}, FinishReason: chatFinish(reply)}
	return chatEvent(chatObject(req, "chat.completion.chunk", choice, chatCount(req, reply))) + chatEvent("[DONE]")
}

func chatWhole(req Request, reply Reply) string {
	message := chatMessage{Role: "assistant", Content: reply.Text, Reasoning: reply.Reasoning}
	for i, call := range reply.ToolCalls {
		message.ToolCalls = append(message.ToolCalls, chatToolCall{i, call.ID, "function", chatFunction{call.Name, call.Arguments}})
	}
	return chatObject(req, "chat.completion", chatChoice{Message: &message, FinishReason: chatFinish(reply)}, chatCount(req, reply))
}

func chatObject(req Request, object string, choice chatChoice, usage *chatUsage) string {
	return encode(chatCompletion{"chatcmpl-" + strconv.Itoa(req.Number), object, req.At.Unix(), req.Model, []chatChoice{choice}, usage})
}

func chatFinish(reply Reply) *string {
	if len(reply.ToolCalls) > 0 {
		return new("tool_calls")
	}
	return new("stop")
}

func chatCount(req Request, reply Reply) *chatUsage {
	in, out := tokenCounts(req, reply)
	return &chatUsage{in, out, in + out}
}

func chatErrorBody(e apiError) string {
	return `{"error":` + encode(chatError{e.message, e.code, e.code}) + `}`
}
