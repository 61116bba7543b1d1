package responses

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

type parser struct {
	*dialect.Request
	// grouped has the tools of namespaces, by the name that the model sees.
	grouped map[string]toolName
	// clientSearch says that the client offers a tool search, and loaded that its input brought tools.
	clientSearch, loaded bool
	// turn collects the items of the assistant's turn, and turnExtra its first message's unmodelled members.
	turn      []dialect.Item
	turnExtra *llm.Extra
}

func parse(body jsondoc.Value, header http.Header) *dialect.Request {
	p := parser{Request: &dialect.Request{}}
	refuseState(body)
	refuseLogprobs(body)
	p.Model = body.Get("model").Text()
	p.Stream = body.Get("stream").Bool()
	p.SessionID = strings.Clone(cmp.Or(body.Get("prompt_cache_key").Text(), header.Get("Session-Id"), header.Get("Session_id")))
	p.ReasoningEffort = dialect.Effort(body.Get("reasoning").Get("effort"))
	p.ResponseFormat = responseFormat(body.Get("text").Get("format"))
	p.sampling(body)
	p.tools(body.Get("tools"))
	if p.conversation(body); p.loaded {
		p.Tools = latestOf(p.Tools)
	}
	p.extra(body, p.toolChoice(body))
	settings := settingsOf(body)
	p.NewEncoder = func(meta dialect.Meta) dialect.Encoder {
		return &encoder{meta: meta, settings: settings, grouped: p.grouped, clientSearch: p.clientSearch}
	}
	return p.Request
}

func refuseState(body jsondoc.Value) {
	for _, key := range [...]string{"previous_response_id", "conversation"} {
		if v := body.Get(key); v.Exists() {
			v.Fail("is not supported, since the gateway stores nothing: send the whole conversation as input")
		}
	}
	if v := body.Get("background"); v.Bool() {
		v.Fail("is not supported, since the gateway stores nothing")
	}
}

func refuseLogprobs(body jsondoc.Value) {
	const reason = "the gateway carries no log probabilities"
	if v := body.Get("top_logprobs"); v.Count() > 0 {
		v.Fail(reason)
	}
	for v := range body.Get("include").Items() {
		if v.Text() == "message.output_text.logprobs" {
			v.Fail(reason)
		}
	}
}

func (p *parser) sampling(body jsondoc.Value) {
	p.MaxTokens = body.Get("max_output_tokens").Count()
	p.Temperature = body.Get("temperature").Float()
	p.TopP = body.Get("top_p").Float()
	if p.NoteOwnWireOptions(body, "reasoning"); body.Get("prompt").Exists() {
		p.NeedsOwnWire("prompt")
	}
}

func responseFormat(v jsondoc.Value) *llm.ResponseFormat {
	if !v.Exists() {
		return nil
	}
	switch kind := v.Get("type"); kind.Required().Text() {
	case "text":
	case "json_object":
		return &llm.ResponseFormat{}
	case "json_schema":
		return &llm.ResponseFormat{
			Schema: schema(v.Get("schema").Required()), Name: v.Get("name").Text(),
			Description: v.Get("description").Text(), Strict: v.Get("strict").Bool(),
		}
	default:
		kind.Fail("must be text, json_object or json_schema")
	}
	return nil
}

// extra keeps what is not modelled. The effort is left out, so that the gateway can fit it to the model.
func (p *parser) extra(body jsondoc.Value, choiceIsModelled bool) {
	known := []string{
		"model", "input", "instructions", "stream", "stream_options", "background", "tools", "parallel_tool_calls",
		"max_output_tokens", "temperature", "top_p", "prompt_cache_key", "reasoning", dialect.CredentialKey,
	}
	if choiceIsModelled {
		known = append(known, "tool_choice")
	}
	p.Extra = &llm.Extra{Wire: wire, JSON: body.Rest(known...)}
	if rest := body.Get("reasoning").Rest("effort"); rest != nil {
		p.Extra.JSON = dialect.AppendJSON(nil, struct {
			Reasoning json.RawMessage `json:"reasoning"`
		}{rest}, p.Extra)
	}
}

func schema(v jsondoc.Value) []byte {
	if v.Exists() && v.Kind() != jsondoc.Object {
		v.Fail("must be an object, not %v", v.Kind())
	}
	return v.Raw()
}

// nonEmpty reads a string that must be there.
func nonEmpty(v jsondoc.Value) string {
	text := v.Required().Text()
	if text == "" {
		v.Fail("must not be empty")
	}
	return text
}
