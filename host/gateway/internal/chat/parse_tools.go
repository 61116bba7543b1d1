package chat

import (
	"fmt"
	"slices"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

// A tool, a call and a choice each hold their details in the member that their type names.
const (
	typeFunction = "function"
	typeCustom   = "custom"
)

func toolType(v jsondoc.Value) string {
	if kind := v.Required().Get("type"); kind.Exists() {
		return name(kind)
	}
	return typeFunction
}

func (p *parser) tools(list jsondoc.Value) {
	for v := range list.Items() {
		p.Tools = append(p.Tools, p.tool(v))
	}
}

func (p *parser) tool(v jsondoc.Value) llm.Tool {
	kind := toolType(v)
	if kind != typeFunction && kind != typeCustom {
		p.NeedsOwnWire(fmt.Sprintf("the tool type %.64q", kind))
		return llm.Tool{Kind: llm.ToolOpaque, Extra: dialect.Opaque(llm.WireChat, v)}
	}
	spec := v.Get(kind).Required()
	tool := llm.Tool{Name: name(spec.Get("name")), Description: spec.Get("description").Text(), Cache: cacheHint(v)}
	if kind == typeCustom {
		tool.Kind, tool.Extra = llm.ToolFreeForm, grammar(spec.Get("format").Get("grammar"))
		return tool
	}
	tool.Schema, tool.Strict = schema(spec.Get("parameters")), spec.Get("strict").Bool()
	tool.Extra = withInner(extra(v, "type", typeFunction, "cache_control"), kind, spec, "name", "description", "parameters", "strict")
	return tool
}

// grammar has the form of the Responses wire, the only one whose routes are given free-form tools as they are.
func grammar(v jsondoc.Value) *llm.Extra {
	if !v.Exists() {
		return nil
	}
	format := dialect.Quote([]byte(`{"format":{"type":"grammar","syntax":`), name(v.Get("syntax")))
	format = dialect.Quote(append(format, `,"definition":`...), name(v.Get("definition")))
	return &llm.Extra{Wire: llm.WireResponses, JSON: append(format, "}}"...)}
}

func (p *parser) toolChoice() {
	parallel := p.take("parallel_tool_calls")
	p.ToolChoice.Single = parallel.Exists() && !parallel.Bool()
	choice := p.body.Get("tool_choice")
	if choice.Kind() != jsondoc.Object {
		p.ToolChoice.Mode = toolMode(p.take("tool_choice"))
		return
	}
	switch kind := toolType(choice); kind {
	case typeFunction, typeCustom:
		p.ToolChoice.Mode, p.ToolChoice.Name = llm.ToolsRequired, name(choice.Get(kind).Required().Get("name"))
	case "allowed_tools":
		p.allowOnly(choice.Get(kind).Required())
	default:
		p.NeedsOwnWire("tool_choice")
		return
	}
	p.take("tool_choice")
}

func toolMode(v jsondoc.Value) llm.ToolMode {
	switch mode := llm.ToolMode(v.Text()); mode {
	case "", llm.ToolsAuto, llm.ToolsNone, llm.ToolsRequired:
		return mode
	case "any": // Mistral's word.
		return llm.ToolsRequired
	default:
		v.Fail("must be auto, none or required")
		return ""
	}
}

// allowOnly leaves out the other tools, which works on every wire.
func (p *parser) allowOnly(allowed jsondoc.Value) {
	p.ToolChoice.Mode = toolMode(allowed.Get("mode"))
	names := make(map[string]bool)
	for tool := range allowed.Get("tools").Required().Items() {
		names[name(tool.Get(toolType(tool)).Required().Get("name"))] = true
	}
	p.Tools = slices.DeleteFunc(p.Tools, func(tool llm.Tool) bool { return !names[tool.Name] })
}

func parseCall(v jsondoc.Value) llm.Block {
	kind, input := toolType(v), "arguments"
	if kind == typeCustom {
		input = "input"
	} else if kind != typeFunction {
		v.Get("type").Fail("must be function or custom")
	}
	spec := v.Get(kind).Required()
	call := &llm.ToolCall{ID: v.Get("id").Required().Text(), Name: name(spec.Get("name")), Arguments: spec.Get(input).Text(), FreeForm: kind == typeCustom}
	// Stream accumulators leave the index in.
	return llm.Block{Kind: llm.BlockToolCall, ToolCall: call, Cache: cacheHint(v), Extra: extra(v, "id", "type", "index", typeFunction, typeCustom, "cache_control")}
}
