package chat

import (
	"cmp"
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
	p.noteOwnWireOptions()
	p.take("api_key") // Some proxies' clients put their credential here.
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
		p.NeedsOwnWire("response_format")
		return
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

// noteOwnWireOptions names the members that change the answer, and that only this wire has.
func (p *parser) noteOwnWireOptions() {
	for key, value := range p.body.Members() {
		if value.Exists() && changesAnswer(key, value) {
			p.NeedsOwnWire(key)
		}
	}
}

func changesAnswer(key string, value jsondoc.Value) bool {
	switch key {
	case "frequency_penalty", "presence_penalty", "min_p", "top_a":
		return differs(value, 0)
	case "repetition_penalty":
		return differs(value, 1)
	case "top_k":
		return differs(value, 0) && differs(value, -1) // Servers turn it off with either.
	case "logit_bias":
		return value.Rest() != nil
	case "seed", "web_search_options", "grammar", "structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar":
		return true
	default:
		return false
	}
}

func differs(number jsondoc.Value, neutral float64) bool {
	n := number.Float()
	return n != nil && *n != neutral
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
