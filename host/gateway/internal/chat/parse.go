package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

type parser struct {
	*dialect.Request
	body jsondoc.Value
	// taken names the body's members that do not pass on as they are.
	taken []string
}

func parse(body jsondoc.Value, header http.Header) *dialect.Request {
	p := parser{Request: &dialect.Request{}, body: body, taken: make([]string, 0, 32)}
	p.Model = p.take("model").Text()
	p.messages(p.take("messages"))
	p.tools(p.take("tools"))
	p.toolChoice()
	p.responseFormat()
	p.sampling()
	p.effort()
	p.refuseUncarried()
	p.NoteOwnWireOptions(body, p.taken...)
	p.take(dialect.CredentialKey)
	p.SessionID = strings.Clone(cmp.Or(body.Get("prompt_cache_key").Text(), header.Get("X-Session-Id"), header.Get("X-Session-Affinity")))

	p.Stream = p.take("stream").Bool()
	withUsage := p.take("stream_options").Get("include_usage").Bool()
	p.NewEncoder = func(meta dialect.Meta) dialect.Encoder { return newEncoder(meta, withUsage) }
	p.Extra = &llm.Extra{Wire: llm.WireChat, JSON: body.Rest(p.taken...)}
	return p.Request
}

// take returns a member of the body, and keeps it out of the request's extra.
func (p *parser) take(key string) jsondoc.Value {
	p.taken = append(p.taken, key)
	return p.body.Get(key)
}

func (p *parser) sampling() {
	p.Temperature, p.TopP = p.take("temperature").Float(), p.take("top_p").Float()
	p.MaxTokens = cmp.Or(p.take("max_completion_tokens").Count(), p.take("max_tokens").Count())
	stop := p.take("stop")
	if stop.Kind() == jsondoc.String {
		p.addStop(stop)
		return
	}
	for sequence := range stop.Items() {
		p.addStop(sequence)
	}
}

func (p *parser) addStop(sequence jsondoc.Value) {
	if text := sequence.Text(); text != "" {
		p.Stop = append(p.Stop, text)
	}
}

// effort takes OpenRouter's form too, whose other settings only its own wire knows.
func (p *parser) effort() {
	p.ReasoningEffort = dialect.Effort(p.take("reasoning_effort"))
	if reasoning := p.body.Get("reasoning"); reasoning.Kind() == jsondoc.Object {
		p.ReasoningEffort = cmp.Or(p.ReasoningEffort, dialect.Effort(reasoning.Get("effort")))
		if reasoning.Rest("effort") == nil {
			p.take("reasoning")
		}
	}
}

func (p *parser) responseFormat() {
	format := p.body.Get("response_format")
	if !format.Exists() {
		return
	}
	switch name(format.Get("type")) {
	case "text":
	case "json_object":
		p.ResponseFormat = &llm.ResponseFormat{}
	case "json_schema":
		spec := format.Get("json_schema").Required()
		p.ResponseFormat = &llm.ResponseFormat{
			Name: spec.Get("name").Text(), Description: spec.Get("description").Text(),
			Schema: schema(spec.Get("schema")), Strict: spec.Get("strict").Bool(),
		}
	default:
		return // It stays unmodelled.
	}
	p.take("response_format")
}

// refuseUncarried refuses a request for what no answer has a place for.
func (p *parser) refuseUncarried() {
	if n := p.take("n"); n.Exists() && n.Count() != 1 {
		n.Fail("must be 1: a call has one answer")
	}
	if logprobs := p.take("logprobs"); logprobs.Bool() {
		logprobs.Fail("is not supported")
	}
	if top := p.take("top_logprobs"); top.Count() > 0 {
		top.Fail("is not supported")
	}
	if audio := p.take("audio"); audio.Exists() {
		audio.Fail("is not supported")
	}
	for modality := range p.take("modalities").Items() {
		if modality.Text() != "text" {
			modality.Fail("must be text: no other output is supported")
		}
	}
	for function := range p.take("functions").Items() {
		function.Fail("is not supported: use tools")
	}
	if choice := p.take("function_call"); choice.Exists() {
		choice.Fail("is not supported: use tool_choice")
	}
}

// name reads a string that must be there and not be empty.
func name(v jsondoc.Value) string {
	text := v.Required().Text()
	if text == "" {
		v.Fail("must not be empty")
	}
	return text
}

func schema(v jsondoc.Value) []byte {
	if v.Exists() && v.Kind() != jsondoc.Object {
		v.Fail("must be an object, not %v", v.Kind())
	}
	return v.Raw()
}

func extra(object jsondoc.Value, known ...string) *llm.Extra {
	return dialect.Extra(llm.WireChat, object, known...)
}

// withInner adds the unmodelled members of the object under key, such as an image's detail.
func withInner(outer *llm.Extra, key string, inner jsondoc.Value, known ...string) *llm.Extra {
	if inner.Kind() != jsondoc.Object || inner.Rest(known...) == nil {
		return outer
	}
	object := fmt.Appendf(nil, "{%q:%s}", key, inner.Rest(known...))
	return &llm.Extra{Wire: llm.WireChat, JSON: dialect.AppendJSON(nil, json.RawMessage(object), outer)}
}
