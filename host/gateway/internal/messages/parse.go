package messages

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

// The thinking budgets, in tokens, from which a route of another wire is asked for more than low effort.
const (
	mediumBudget = 4096
	highBudget   = 16384
)

// parser fills in its request.
type parser struct{ *dialect.Request }

func parse(body jsondoc.Value, header http.Header) *dialect.Request {
	p := parser{&dialect.Request{Stream: body.Get("stream").Bool(), NewEncoder: newEncoder}}
	p.Model = name(body.Get("model"))
	p.SessionID = strings.ToValidUTF8(header.Get("X-Claude-Code-Session-Id"), "?")
	p.conversation(body.Get("system"), body.Get("messages").Required())
	for tool := range body.Get("tools").Items() {
		p.Tools = append(p.Tools, p.tool(tool))
	}
	p.ToolChoice = toolChoice(body.Get("tool_choice"))
	p.sampling(body)
	config := body.Get("output_config")
	p.ReasoningEffort = effort(body.Get("thinking"), dialect.Effort(config.Get("effort")))
	p.ResponseFormat = cmp.Or(responseFormat(config.Get("format")), responseFormat(body.Get("output_format")))
	p.noteOwnWire(body)
	p.Extra = &llm.Extra{Wire: wire, Headers: ownHeaders(header), JSON: body.Rest(
		"model", "stream", "system", "messages", "tools", "tool_choice", "max_tokens", "temperature", "top_p", "stop_sequences", "output_format",
		dialect.CredentialKey,
	)}
	return p.Request
}

// name reads a string that must be there and say something.
func name(v jsondoc.Value) string {
	text := v.Required().Text()
	if text == "" {
		v.Fail("must not be empty")
	}
	return text
}

// object reads the JSON of an object that must be there.
func object(v jsondoc.Value) []byte {
	if v.Required().Kind() != jsondoc.Object {
		v.Fail("must be an object, not %v", v.Kind())
	}
	return v.Raw()
}

func ownHeaders(header http.Header) (own []llm.Header) {
	for _, key := range slices.Sorted(maps.Keys(header)) {
		if lower := strings.ToLower(key); strings.HasPrefix(lower, "anthropic-") && !holdsCredential(lower) {
			for _, value := range header[key] {
				own = append(own, llm.Header{Name: lower, Value: strings.ToValidUTF8(value, "?")})
			}
		}
	}
	return own
}

func holdsCredential(header string) bool {
	return strings.HasSuffix(header, "-key") || strings.HasSuffix(header, "-token")
}

func (p parser) sampling(body jsondoc.Value) {
	limit := body.Get("max_tokens") // A request to count tokens has none.
	if p.MaxTokens = limit.Count(); limit.Exists() && p.MaxTokens == 0 {
		limit.Fail("must be at least 1")
	}
	p.Temperature, p.TopP = body.Get("temperature").Float(), body.Get("top_p").Float()
	for stop := range body.Get("stop_sequences").Items() {
		p.Stop = append(p.Stop, stop.Required().Text())
	}
}

func (p parser) noteOwnWire(body jsondoc.Value) {
	p.NoteOwnWireOptions(body, "thinking")
	if body.Get("container").Exists() {
		p.NeedsOwnWire("container")
	}
	for range body.Get("mcp_servers").Items() {
		p.NeedsOwnWire("mcp_servers")
	}
}

// effort prefers the effort that the client named to the one that its budget implies.
func effort(thinking jsondoc.Value, named llm.Effort) llm.Effort {
	if !thinking.Exists() {
		return named
	}
	switch name(thinking.Get("type")) {
	case "disabled":
		return llm.EffortOff
	case "enabled":
		return cmp.Or(named, effortOfBudget(thinking.Get("budget_tokens").Count()))
	default:
		return named
	}
}

func effortOfBudget(tokens int) llm.Effort {
	switch {
	case tokens >= highBudget:
		return llm.EffortHigh
	case tokens >= mediumBudget:
		return llm.EffortMedium
	case tokens > 0:
		return llm.EffortLow
	default:
		return ""
	}
}

// responseFormat is not strict, because OpenAI's strict mode refuses schemas that this API takes.
func responseFormat(v jsondoc.Value) *llm.ResponseFormat {
	if !v.Exists() {
		return nil
	}
	if kind := v.Get("type"); name(kind) != "json_schema" {
		kind.Fail("must be json_schema")
	}
	return &llm.ResponseFormat{Schema: object(v.Get("schema"))}
}

func (p parser) tool(v jsondoc.Value) llm.Tool {
	if kind := v.Required().Get("type").Text(); kind != "" && kind != "custom" {
		p.needsOwnWireFor("a tool", kind)
		return llm.Tool{Kind: llm.ToolOpaque, Name: v.Get("name").Text(), Extra: dialect.Opaque(wire, v)}
	}
	tool := llm.Tool{
		Name: name(v.Get("name")), Description: v.Get("description").Text(),
		Schema: object(v.Get("input_schema")), Strict: v.Get("strict").Bool(),
	}
	tool.Cache, tool.Extra = cacheAndExtra(v, "type", "name", "description", "input_schema", "strict")
	return tool
}

func (p parser) needsOwnWireFor(what, kind string) {
	p.NeedsOwnWire(fmt.Sprintf("%s of type %.64q", what, kind))
}

func toolChoice(v jsondoc.Value) (choice llm.ToolChoice) {
	if !v.Exists() {
		return choice
	}
	switch kind := v.Get("type"); name(kind) {
	case "auto":
		choice.Mode = llm.ToolsAuto
	case "none":
		choice.Mode = llm.ToolsNone
	case "any":
		choice.Mode = llm.ToolsRequired
	case "tool":
		choice.Mode, choice.Name = llm.ToolsRequired, name(v.Get("name"))
	default:
		kind.Fail("must be auto, none, any or tool")
	}
	choice.Single = v.Get("disable_parallel_tool_use").Bool()
	return choice
}

// cacheAndExtra reads an object's cache_control, which stays in the extra if the hint does not say it all.
func cacheAndExtra(v jsondoc.Value, known ...string) (hint llm.CacheHint, extra *llm.Extra) {
	control := v.Get("cache_control")
	if !control.Exists() {
		return "", dialect.Extra(wire, v, known...)
	}
	ttl := control.Get("ttl").Text()
	if hint = llm.CacheShort; ttl == "1h" {
		hint = llm.CacheLong
	}
	if control.Get("type").Text() == "ephemeral" && (ttl == "" || ttl == "1h") && control.Rest("type", "ttl") == nil {
		known = append(known, "cache_control")
	}
	return hint, dialect.Extra(wire, v, known...)
}
