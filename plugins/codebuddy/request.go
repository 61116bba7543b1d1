package main

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/chat"
)

const maxCallIDBytes = 64

// encode fits a request to the gateway's dialect. It refuses with the UNSUPPORTED codes,
// since this route's policy would retry INVALID_REQUEST.
func encode(request *llm.Request, m model) ([]byte, error) {
	fields, err := reasoningFields(request.ReasoningEffort, m)
	if err != nil {
		return nil, err
	}
	if err := fitTools(request, m); err != nil {
		return nil, err
	}
	for _, message := range request.Messages {
		if err := checkImages(message.Blocks); err != nil {
			return nil, err
		}
	}
	request.MaxTokens = cmp.Or(request.MaxTokens, m.MaxTokens)
	reasoned := slices.ContainsFunc(request.Messages, func(turn llm.Message) bool { return turn.Reasoning() != "" })
	return chat.Encode(request, chat.Options{
		Fields:          fields,
		ReasoningField:  "reasoning_content",
		AlwaysReasoning: m.isDeepSeek() && reasoned,
		Images:          m.takesImages(),
		MaxCallIDLength: maxCallIDBytes,
	})
}

func reasoningFields(effort llm.Effort, m model) ([]chat.Field, error) {
	allowed := m.Efforts
	if allowed == nil {
		allowed = gatewayEfforts()
	}
	switch {
	case effort == "":
		return nil, nil
	case effort == llm.EffortOff && m.isDeepSeek():
		return []chat.Field{{Name: "thinking", Value: []byte(`{"type":"disabled"}`)}}, nil
	case !slices.Contains(allowed, effort):
		return nil, sdk.Refuse(llm.CodeUnsupportedEffort, "reasoningEffort: %s takes %v, not %q", m.ID, allowed, effort)
	}
	fields := []chat.Field{{Name: "reasoning_effort", Value: strconv.AppendQuote(nil, string(effort))}}
	if m.isDeepSeek() {
		fields = append(fields, chat.Field{Name: "thinking", Value: []byte(`{"type":"enabled"}`)})
	}
	return fields, nil
}

func fitTools(request *llm.Request, m model) error {
	if len(request.Tools) > 0 && m.SupportsToolCall != nil && !*m.SupportsToolCall {
		return sdk.Refuse(llm.CodeUnsupportedOption, "tools: %s cannot call tools", m.ID)
	}
	choice := &request.ToolChoice
	// The gateway takes tool_choice only as a string. Requiring the only tool means the same.
	if name := choice.Name; name != "" {
		request.Tools = slices.DeleteFunc(request.Tools, func(tool llm.Tool) bool { return tool.Name != name })
		choice.Mode, choice.Name = llm.ToolsRequired, ""
	}
	if choice.Mode == llm.ToolsRequired && len(request.Tools) == 0 {
		return sdk.Refuse(llm.CodeUnsupportedOption, "toolChoice: requires a tool that the request does not have")
	}
	for i := range request.Tools {
		request.Tools[i].Schema = objectSchema(request.Tools[i].Schema)
	}
	return nil
}

// objectSchema says that parameters are an object, where the schema leaves that unsaid.
func objectSchema(schema json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(schema, &members) != nil || members["type"] != nil {
		return schema
	}
	if len(members) == 0 {
		return nil // The encoder spells out an object without properties.
	}
	_, rest, _ := strings.Cut(string(schema), "{") // Keeps the order of the properties, which models follow.
	return json.RawMessage(`{"type":"object",` + rest)
}

func checkImages(blocks []llm.Block) error {
	for _, b := range blocks {
		switch {
		case b.Kind == llm.BlockImage && b.Media.URL != "" && !strings.HasPrefix(b.Media.URL, "data:"):
			return sdk.Refuse(llm.CodeUnsupportedContent, "image: CodeBuddy needs its data, not a URL")
		case b.Kind == llm.BlockToolResult:
			if err := checkImages(b.ToolResult.Blocks); err != nil {
				return err
			}
		}
	}
	return nil
}
