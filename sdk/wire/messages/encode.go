package messages

import (
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonw"
)

// Encode returns the body of a streaming request for a valid [llm.Request]. What the
// model cannot honour is refused by name, as an [*llm.Failure].
//
// A request without cache hints gets them on its system prompt, last tool and last user
// block, unless it comes from a client of this wire. Thinking by budget is switched off
// for a run of tool calls that began without it, which the API would refuse.
func Encode(original *llm.Request, options Options) ([]byte, error) {
	request, system := prepare(original, options)
	e := encoder{Writer: jsonw.New(original), request: request, options: options, client: clientSettings(request)}
	t := e.planThinking()
	e.Object(extra(request.Extra), func() {
		e.Key("model").String(request.Model)
		e.Key("max_tokens").Int(t.maxTokens)
		e.Key("stream").Bool(true)
		e.thinking(t)
		e.outputConfig(t.effort)
		e.sampling(t)
		e.tools()
		e.system(system)
		e.messages()
	})
	return e.Bytes()
}

type encoder struct {
	*jsonw.Writer
	request *llm.Request
	options Options
	client  settings
}

func extra(e *llm.Extra) []byte { return e.For(llm.WireMessages).JSON }

func (e *encoder) sampling(t thinking) {
	request := e.request
	if temperature := request.Temperature; temperature != nil {
		switch fixed := e.options.NoTemperature || t.verbatim == nil && (t.kind == "enabled" || t.kind == "adaptive"); {
		case !fixed:
			e.Key("temperature").Float(*temperature)
		case *temperature == 1: // That is what it is fixed at.
		case e.options.NoTemperature:
			e.Refuse(llm.CodeUnsupportedOption, "temperature: %s does not take one", request.Model)
		default:
			e.Refuse(llm.CodeUnsupportedOption, "temperature: %s does not take one while it thinks", request.Model)
		}
	}
	if request.TopP != nil {
		e.Key("top_p").Float(*request.TopP)
	}
	if len(request.Stop) > 0 {
		e.Key("stop_sequences").Strings(request.Stop)
	}
}

func (e *encoder) outputConfig(effort llm.Effort) {
	format := e.request.ResponseFormat
	if effort == "" && format == nil {
		return
	}
	client := parseMembers(e.client.OutputConfig)
	e.Key("output_config").Object(client.without(), func() {
		if effort != "" && !client.has("effort") {
			e.Key("effort").String(string(effort))
		}
		if format == nil || client.has("format") {
			return
		}
		if len(format.Schema) == 0 {
			e.Refuse(llm.CodeUnsupportedOption, "responseFormat: %s answers in JSON only to a schema", e.request.Model)
		}
		e.Key("format").Object(nil, func() {
			e.Key("type").String("json_schema")
			e.Key("schema").Raw(format.Schema)
		})
	})
}

func (e *encoder) tools() {
	choice := e.request.ToolChoice
	if len(e.request.Tools) == 0 {
		if choice.Mode == llm.ToolsRequired {
			e.Refuse(llm.CodeInvalidRequest, "toolChoice: requires a tool, but there are none")
		}
		return
	}
	e.Key("tools").Array(func() {
		for i, tool := range e.request.Tools {
			e.Object(extra(tool.Extra), func() { e.tool(i, tool) })
		}
	})
	if choice != (llm.ToolChoice{}) {
		e.Key("tool_choice").Object(nil, func() { e.toolChoice(choice) })
	}
}

func (e *encoder) toolChoice(choice llm.ToolChoice) {
	switch {
	case choice.Mode == llm.ToolsNone:
		e.Key("type").String("none")
		return
	case choice.Name != "":
		e.Key("type").String("tool")
		e.Key("name").String(choice.Name)
	case choice.Mode == llm.ToolsRequired:
		e.Key("type").String("any")
	default:
		e.Key("type").String("auto")
	}
	if choice.Single {
		e.Key("disable_parallel_tool_use").Bool(true)
	}
}

func (e *encoder) tool(index int, tool llm.Tool) {
	switch {
	case tool.Kind == "" || tool.Kind == llm.ToolFunction:
		e.function(tool)
	case tool.Kind != llm.ToolOpaque || len(extra(tool.Extra)) == 0:
		e.Refuse(llm.CodeUnsupportedOption, "tools[%d]: %s cannot use the %s tool %q", index, e.request.Model, tool.Kind, tool.Name)
	}
	e.cache(tool.Cache, tool.Extra)
}

func (e *encoder) function(tool llm.Tool) {
	e.Key("name").String(tool.Name)
	if tool.Description != "" {
		e.Key("description").String(tool.Description)
	}
	switch schema := parseMembers(tool.Schema); {
	case len(schema) == 0:
		e.Key("input_schema").Raw([]byte(`{"type":"object","properties":{}}`))
	case schema.has("type"):
		e.Key("input_schema").Raw(tool.Schema)
	default: // Other wires take the type for granted.
		e.Key("input_schema").Object(tool.Schema, func() { e.Key("type").String("object") })
	}
	if tool.Strict {
		e.Key("strict").Bool(true)
	}
	if e.options.EagerToolInput && !fromOwnClient(e.request) {
		e.Key("eager_input_streaming").Bool(true)
	}
}

// cache writes a hint, unless the client's own, which may say more, is about to be merged.
func (e *encoder) cache(hint llm.CacheHint, client *llm.Extra) {
	if hint == "" || parseMembers(extra(client)).has("cache_control") {
		return
	}
	e.Key("cache_control").Object(nil, func() {
		e.Key("type").String("ephemeral")
		if hint == llm.CacheLong {
			e.Key("ttl").String("1h")
		}
	})
}
