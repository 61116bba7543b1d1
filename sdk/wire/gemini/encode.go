package gemini

import (
	"encoding/json"
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/history"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonw"
)

// Encode returns the body of a request for a valid [llm.Request]. What the API cannot
// honour is refused by name, as an [*llm.Failure]. Cache hints and the session id are
// left out, since Google caches on its own.
func Encode(request *llm.Request, options Options) ([]byte, error) {
	e := encoder{Writer: jsonw.New(request), options: options, model: request.Model, names: make(map[string]string)}
	var client struct {
		Generation json.RawMessage `json:"generationConfig"`
		Tools      json.RawMessage `json:"toolConfig"`
	}
	_ = json.Unmarshal(extra(request.Extra), &client) // The writer refuses what is no object.
	e.Object(extra(request.Extra), func() {
		e.conversation(history.Mend(request.Messages, llm.WireGemini, history.IDRule{MaxLength: 64, Plain: true}))
		e.tools(request.Tools)
		e.toolConfig(request, client.Tools)
		e.generationConfig(request, client.Generation)
	})
	return e.Bytes()
}

type encoder struct {
	*jsonw.Writer
	options Options
	model   string
	// names has the function of each call by its id, since a result must repeat it.
	names map[string]string
}

func extra(e *llm.Extra) []byte { return e.For(llm.WireGemini).JSON }

func (e *encoder) generationConfig(request *llm.Request, client []byte) {
	var set struct {
		Candidates float64         `json:"candidateCount"`
		Thinking   json.RawMessage `json:"thinkingConfig"`
	}
	if _ = json.Unmarshal(client, &set); set.Candidates > 1 {
		e.Refuse(llm.CodeUnsupportedOption, "generationConfig.candidateCount: a call has one answer")
	}
	e.Key("generationConfig").Object(client, func() {
		e.sampling(request)
		if e.options.Thinking != nil && set.Thinking == nil {
			thinking, _ := json.Marshal(e.options.Thinking) // Strings and numbers always marshal.
			e.Key("thinkingConfig").Raw(thinking)
		}
		if format := request.ResponseFormat; format != nil {
			e.Key("responseMimeType").String("application/json")
			e.schemaField("responseJsonSchema", format.Schema)
		}
	})
}

func (e *encoder) sampling(request *llm.Request) {
	if request.MaxTokens > 0 {
		e.Key("maxOutputTokens").Int(request.MaxTokens)
	}
	if request.Temperature != nil {
		e.Key("temperature").Float(*request.Temperature)
	}
	if request.TopP != nil {
		e.Key("topP").Float(*request.TopP)
	}
	if len(request.Stop) > 0 {
		e.Key("stopSequences").Strings(request.Stop)
	}
}

func isFunction(tool llm.Tool) bool { return tool.Kind == "" || tool.Kind == llm.ToolFunction }

func (e *encoder) tools(tools []llm.Tool) {
	if len(tools) == 0 {
		return
	}
	e.Key("tools").Array(func() {
		if slices.ContainsFunc(tools, isFunction) {
			e.Object(nil, func() { e.Key("functionDeclarations").Array(func() { e.functions(tools) }) })
		}
		for i, tool := range tools {
			if tool.Kind == llm.ToolOpaque && len(extra(tool.Extra)) > 0 {
				e.Raw(extra(tool.Extra))
			} else if !isFunction(tool) {
				e.Refuse(llm.CodeUnsupportedOption, "tools[%d]: %s cannot use the %s tool %q", i, e.model, tool.Kind, tool.Name)
			}
		}
	})
}

func (e *encoder) functions(tools []llm.Tool) {
	for _, tool := range tools {
		if !isFunction(tool) {
			continue
		}
		e.Object(extra(tool.Extra), func() {
			e.Key("name").String(tool.Name)
			e.Key("description").String(tool.Description)
			e.schemaField("parametersJsonSchema", tool.Schema)
		})
	}
}

func (e *encoder) toolConfig(request *llm.Request, client []byte) {
	choice := request.ToolChoice
	if !slices.ContainsFunc(request.Tools, isFunction) {
		if choice.Mode == llm.ToolsRequired {
			e.Refuse(llm.CodeInvalidRequest, "toolChoice: requires a function, but there are none")
		}
		return
	}
	if choice.Single && choice.Mode != llm.ToolsNone && !e.options.FirstCallOnly {
		e.Refuse(llm.CodeUnsupportedOption, "toolChoice.single: %s cannot be held to one call", e.model)
	}
	mode := callingMode(request)
	if mode == "" {
		return
	}
	e.Key("toolConfig").Object(client, func() {
		e.Key("functionCallingConfig").Object(nil, func() {
			e.Key("mode").String(mode)
			if choice.Name != "" {
				e.Key("allowedFunctionNames").Array(func() { e.String(choice.Name) })
			}
		})
	})
}

// callingMode returns "" for the default. Under ANY and VALIDATED, arguments keep to their schema.
func callingMode(request *llm.Request) string {
	switch {
	case request.ToolChoice.Mode == llm.ToolsNone:
		return "NONE"
	case request.ToolChoice.Mode == llm.ToolsRequired:
		return "ANY"
	case slices.ContainsFunc(request.Tools, func(tool llm.Tool) bool { return tool.Strict }):
		return "VALIDATED"
	default:
		return ""
	}
}
