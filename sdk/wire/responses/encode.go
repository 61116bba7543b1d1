package responses

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonw"
)

// The API's own limits.
const (
	minOutputTokens = 16
	maxIDLength     = 64
)

// Encode returns the body of a streaming request for a valid [llm.Request]. What the
// wire cannot honour, such as stop sequences, is refused by name, as an [*llm.Failure].
// An output limit below 16, the least that the API takes, is raised to that.
func Encode(request *llm.Request, options Options) ([]byte, error) {
	e := encoder{Writer: jsonw.New(request), options: options, model: request.Model, client: membersOf(extra(request.Extra))}
	e.Object(extra(request.Extra), func() {
		e.Key("model").String(request.Model)
		e.Key("input").Array(func() { e.input(request.Messages) })
		e.Key("stream").Bool(true)
		if e.client["store"] == nil {
			e.Key("store").Bool(false)
		}
		e.sampling(request)
		e.tools(request.Tools, request.ToolChoice)
		e.responseFormat(request.ResponseFormat)
		e.effort()
		e.include()
		e.cache(request)
	})
	return e.Bytes()
}

type encoder struct {
	*jsonw.Writer
	options Options
	model   string
	// client is the request's Extra, whose settings win over those that are derived.
	client members
	// freeForm has the ids of the calls to custom tools so far.
	freeForm map[string]bool
}

// optional writes a member unless its text is empty.
func (e *encoder) optional(key, text string) {
	if text != "" {
		e.Key(key).String(text)
	}
}

func (e *encoder) sampling(request *llm.Request) {
	if request.MaxTokens > 0 {
		e.Key("max_output_tokens").Int(max(request.MaxTokens, minOutputTokens))
	}
	if request.Temperature != nil {
		e.Key("temperature").Float(*request.Temperature)
	}
	if request.TopP != nil {
		e.Key("top_p").Float(*request.TopP)
	}
	if len(request.Stop) > 0 {
		e.Refuse(llm.CodeUnsupportedOption, "stop: %s is served by %s, which has no stop sequences", e.model, llm.WireResponses)
	}
}

func (e *encoder) tools(tools []llm.Tool, choice llm.ToolChoice) {
	if len(tools) == 0 {
		if choice.Mode == llm.ToolsRequired {
			e.Refuse(llm.CodeInvalidRequest, "toolChoice: requires a tool, but there are none")
		}
		return
	}
	chosenType := "function"
	e.Key("tools").Array(func() {
		for i, tool := range tools {
			e.Object(extra(tool.Extra), func() { e.tool(i, tool) })
			if tool.Kind == llm.ToolFreeForm && tool.Name == choice.Name {
				chosenType = "custom"
			}
		}
	})
	switch {
	case e.client["tool_choice"] != nil:
	case choice.Name != "":
		e.Key("tool_choice").Object(nil, func() {
			e.Key("type").String(chosenType)
			e.Key("name").String(choice.Name)
		})
	default:
		e.optional("tool_choice", string(choice.Mode))
	}
	if choice.Single {
		e.Key("parallel_tool_calls").Bool(false)
	}
}

func (e *encoder) tool(index int, tool llm.Tool) {
	switch tool.Kind {
	case llm.ToolOpaque:
		if len(extra(tool.Extra)) == 0 {
			e.Refuse(llm.CodeUnsupportedOption, "tools[%d]: %s cannot use another wire's opaque tool %q", index, e.model, tool.Name)
		}
		return
	case llm.ToolFreeForm:
		e.Key("type").String("custom")
	default:
		if len(tool.Schema) == 0 {
			tool.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		e.Key("type").String("function")
		e.Key("parameters").Raw(tool.Schema)
		e.Key("strict").Bool(tool.Strict) // Left out, it means true, and optional parameters become required.
	}
	e.Key("name").String(tool.Name)
	e.optional("description", tool.Description)
}

func (e *encoder) responseFormat(format *llm.ResponseFormat) {
	if format == nil || membersOf(e.client["text"])["format"] != nil {
		return
	}
	e.Key("text").Object(e.client["text"], func() {
		e.Key("format").Object(nil, func() {
			if len(format.Schema) == 0 {
				e.Key("type").String("json_object")
				return
			}
			e.Key("type").String("json_schema")
			e.Key("name").String(cmp.Or(format.Name, "response"))
			e.optional("description", format.Description)
			e.Key("schema").Raw(format.Schema)
			e.Key("strict").Bool(format.Strict)
		})
	})
}

func (e *encoder) effort() {
	if e.options.Effort == "" {
		return
	}
	client := membersOf(e.client["reasoning"])
	effort := cmp.Or(client.text("effort"), e.options.Effort)
	e.Key("reasoning").Object(e.client["reasoning"], func() {
		e.Key("effort").String(effort)
		if effort != "none" && client["summary"] == nil {
			e.Key("summary").String("auto")
		}
	})
}

func (e *encoder) include() {
	if !e.options.EncryptedReasoning {
		return
	}
	var names []string
	if list := e.client["include"]; list != nil && json.Unmarshal(list, &names) != nil {
		e.Refuse(llm.CodeInvalidRequest, "include: is not a list of strings")
	}
	if encrypted := "reasoning.encrypted_content"; !slices.Contains(names, encrypted) {
		names = append(names, encrypted)
	}
	e.Key("include").Strings(names)
}

func (e *encoder) cache(request *llm.Request) {
	if key := request.SessionID; e.client["prompt_cache_key"] == nil {
		if len(key) > maxIDLength {
			key = fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
		}
		e.optional("prompt_cache_key", key)
	}
	if e.options.LongCache && e.client["prompt_cache_retention"] == nil && wantsLongCache(request) {
		e.Key("prompt_cache_retention").String("24h")
	}
}

func wantsLongCache(request *llm.Request) bool {
	return slices.ContainsFunc(request.Tools, func(t llm.Tool) bool { return t.Cache == llm.CacheLong }) ||
		slices.ContainsFunc(request.Messages, func(m llm.Message) bool {
			return slices.ContainsFunc(m.Blocks, func(b llm.Block) bool { return b.Cache == llm.CacheLong })
		})
}
