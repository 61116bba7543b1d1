package host

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Tool is a Go function that a session's model may call. It runs only after the answer
// that calls it is whole and stored, and at most once for each call.
type Tool struct {
	llm.Tool
	// Run gets the model's arguments. An error or a panic goes back to the model as an error result.
	Run func(ctx context.Context, arguments string) (string, error)
}

// NewTool returns a tool whose arguments, which schema describes in JSON Schema, are decoded into a T.
func NewTool[T any](name, description, schema string, run func(context.Context, T) (string, error)) Tool {
	return Tool{
		Tool: llm.Tool{Name: name, Description: description, Schema: json.RawMessage(schema)},
		Run: func(ctx context.Context, arguments string) (string, error) {
			var input T
			if err := json.Unmarshal([]byte(arguments), &input); err != nil {
				return "", fmt.Errorf("the arguments do not fit the schema: %w", err)
			}
			return run(ctx, input)
		},
	}
}

// runTools runs the calls in order, storing each result before the next begins. It
// reports whether the model should be asked again.
func (t *turn) runTools(ctx context.Context, calls []llm.ToolCall) (goOn bool, err error) {
	goOn = len(calls) > 0
	for _, call := range calls {
		var result llm.ToolResult
		i := slices.IndexFunc(t.options.Tools, func(tool Tool) bool { return tool.Name == call.Name })
		switch {
		case i < 0 && (len(t.options.Tools) == 0 || slices.ContainsFunc(t.template.Tools, func(tool llm.Tool) bool { return tool.Name == call.Name })):
			goOn = false // It is the caller's to answer.
			continue
		case i < 0:
			result = failedResult(call, "There is no tool named "+call.Name+".")
		case ctx.Err() != nil:
			result = failedResult(call, "The turn was cancelled before the tool ran.")
		default:
			result = t.runTool(ctx, t.options.Tools[i], call)
		}
		if err := t.append(ctx, resultEntry(result)); err != nil {
			return false, err
		}
		if t.options.OnToolResult != nil {
			t.options.OnToolResult(call, result)
		}
	}
	return goOn, nil
}

// runTool outlives a panic, because the arguments that cause one are the model's choice.
func (t *turn) runTool(ctx context.Context, tool Tool, call llm.ToolCall) (result llm.ToolResult) {
	defer func() {
		if cause := recover(); cause != nil {
			why := t.host.secrets.Redact(fmt.Sprint(cause))
			t.host.log.Error("a tool panicked", "tool", tool.Name, "panic", why, "stack", string(debug.Stack()))
			result = failedResult(call, "The tool panicked: "+why)
		}
	}()
	text, err := tool.Run(ctx, call.Arguments)
	if err != nil {
		return failedResult(call, err.Error())
	}
	return llm.ToolResult{CallID: call.ID, Blocks: []llm.Block{llm.Text(text)}}
}

func failedResult(call llm.ToolCall, why string) llm.ToolResult {
	return llm.ToolResult{CallID: call.ID, Blocks: []llm.Block{llm.Text(why)}, IsError: true}
}

func resultEntry(result llm.ToolResult) conversation.Entry {
	message := &llm.Message{Role: llm.RoleUser, Blocks: []llm.Block{{Kind: llm.BlockToolResult, ToolResult: &result}}}
	return conversation.Entry{Type: conversation.MessageAdded, Message: message}
}
