package chat

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/history"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonw"
)

// Encode returns the body of a streaming request for a valid [llm.Request]. What the
// dialect cannot honour is refused by name, as an [*llm.Failure]. Cache hints are
// left out without [Options.CacheControl], since most providers cache on their own.
//
// The history is mended so that any provider takes it: each tool call gets one result and an
// id that the dialect allows, a result without a call becomes text, and empty turns are left out.
func Encode(request *llm.Request, options Options) ([]byte, error) {
	e := encoder{Writer: jsonw.New(request), options: options, model: request.Model}
	var given map[string]json.RawMessage
	_ = json.Unmarshal(extra(request.Extra), &given) // Merging it refuses an extra that is no object.
	e.checkChoices(given["n"])
	rule := history.IDRule{MaxLength: options.MaxCallIDLength, Nine: options.NineCharacterCallIDs}
	tools, messages := slices.Clone(request.Tools), history.Mend(request.Messages, llm.WireChat, rule)
	keepCacheHints(tools, messages, &options)
	e.Object(extra(request.Extra), func() {
		e.Key("model").String(request.Model)
		e.Key("messages").Array(func() { e.messages(messages) })
		e.Key("stream").Bool(true)
		if !options.NoStreamOptions {
			e.Key("stream_options").Object(nil, func() { e.Key("include_usage").Bool(true) })
		}
		e.sampling(request)
		e.tools(tools, request.ToolChoice)
		if request.ResponseFormat != nil {
			e.responseFormat(request.ResponseFormat)
		}
		for _, field := range options.Fields {
			e.Key(field.Name).Raw(field.Value)
		}
		for _, field := range options.Defaults {
			if given[field.Name] == nil {
				e.Key(field.Name).Raw(field.Value)
			}
		}
	})
	return e.Bytes()
}

type encoder struct {
	*jsonw.Writer
	options Options
	model   string
	// attachments are the media of tool results, which only a user message can carry.
	attachments []llm.Block
	// called has the tools of the latest turn's calls, in the order of their results.
	called      []llm.ToolCall
	afterResult bool
}

func extra(e *llm.Extra) []byte { return e.For(llm.WireChat).JSON }

// extraIn is the unmodelled members of an object that is nested under key, such as an image's detail.
func extraIn(e *llm.Extra, key string) []byte {
	var members map[string]json.RawMessage
	if len(extra(e)) == 0 || json.Unmarshal(extra(e), &members) != nil {
		return nil
	}
	return members[key]
}

// checkChoices refuses several answers at once, whose deltas would mix.
func (e *encoder) checkChoices(n json.RawMessage) {
	var choices float64
	if json.Unmarshal(n, &choices) == nil && choices > 1 {
		e.Refuse(llm.CodeUnsupportedOption, "n: a call has one answer")
	}
}

func (e *encoder) sampling(request *llm.Request) {
	if request.MaxTokens > 0 {
		e.Key(cmp.Or(e.options.MaxTokensField, "max_tokens")).Int(request.MaxTokens)
	}
	if request.Temperature != nil {
		e.Key("temperature").Float(*request.Temperature)
	}
	if request.TopP != nil {
		e.Key("top_p").Float(*request.TopP)
	}
	if len(request.Stop) > 0 {
		e.Key("stop").Strings(request.Stop)
	}
}

func (e *encoder) tools(tools []llm.Tool, choice llm.ToolChoice) {
	if len(tools) == 0 {
		if choice.Mode == llm.ToolsRequired {
			e.Refuse(llm.CodeInvalidRequest, "toolChoice: requires a tool, but there are none")
		}
		return
	}
	e.Key("tools").Array(func() {
		for i, tool := range tools {
			e.tool(i, tool)
		}
	})
	if choice.Name != "" {
		e.Key("tool_choice").Object(nil, func() {
			e.Key("type").String("function")
			e.Key("function").Object(nil, func() { e.Key("name").String(choice.Name) })
		})
	} else if choice.Mode != "" {
		e.Key("tool_choice").String(string(choice.Mode))
	}
	if choice.Single {
		e.Key("parallel_tool_calls").Bool(false)
	}
}

func (e *encoder) tool(index int, tool llm.Tool) {
	switch {
	case tool.Kind == "" || tool.Kind == llm.ToolFunction:
		e.Object(extra(tool.Extra), func() {
			e.Key("type").String("function")
			e.Key("function").Object(extraIn(tool.Extra, "function"), func() {
				e.named(tool.Name, tool.Description, tool.Strict && !e.options.NoStrictTools)
				if len(tool.Schema) == 0 {
					tool.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
				}
				e.Key("parameters").Raw(tool.Schema)
			})
			e.cacheControl(tool.Cache)
		})
	case tool.Kind == llm.ToolOpaque && len(extra(tool.Extra)) > 0:
		e.Object(extra(tool.Extra), func() {})
	default:
		e.Refuse(llm.CodeUnsupportedOption, "tools[%d]: %s cannot use the %s tool %q", index, e.model, tool.Kind, tool.Name)
	}
}

func (e *encoder) named(name, description string, strict bool) {
	e.Key("name").String(name)
	if description != "" {
		e.Key("description").String(description)
	}
	if strict {
		e.Key("strict").Bool(true)
	}
}

func (e *encoder) responseFormat(format *llm.ResponseFormat) {
	e.Key("response_format").Object(nil, func() {
		if len(format.Schema) == 0 {
			e.Key("type").String("json_object")
			return
		}
		if !e.options.JSONSchema {
			e.Refuse(llm.CodeUnsupportedOption, "responseFormat.schema: %s can answer in JSON, but not to a schema", e.model)
		}
		e.Key("type").String("json_schema")
		e.Key("json_schema").Object(nil, func() {
			e.named(cmp.Or(format.Name, "response"), format.Description, format.Strict)
			e.Key("schema").Raw(format.Schema)
		})
	})
}
