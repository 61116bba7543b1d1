package gemini

import (
	"strings"

	"github.com/go-faster/jx"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonr"
)

// chunk is one event, reduced to its first candidate. Raw values point into the event.
type chunk struct {
	parts                       []jx.Raw
	finishReason, finishMessage string
	blockReason, blockMessage   string
	usage                       usage
	// others are the unmodelled members of the response and of its candidate.
	others []member

	hasCandidate, maybeError bool
}

type member struct {
	key   []byte
	value jx.Raw
}

func (c *chunk) parse(d *jx.Decoder) error {
	*c = chunk{parts: c.parts[:0], others: c.others[:0]}
	return jsonr.Event(d, c.field)
}

func (c *chunk) field(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "candidates":
		return jsonr.Array(d, func(d *jx.Decoder) error {
			if c.hasCandidate {
				return d.Skip()
			}
			c.hasCandidate = true
			return jsonr.Object(d, c.candidateField)
		})
	case "usageMetadata":
		return jsonr.Object(d, c.usage.field)
	case "promptFeedback":
		return jsonr.Object(d, c.feedbackField)
	case "error":
		c.maybeError = true
		return d.Skip()
	case "responseId", "modelVersion":
		return d.Skip()
	default:
		return c.other(d, key)
	}
}

func (c *chunk) other(d *jx.Decoder, key []byte) error {
	value, err := d.Raw()
	c.others = append(c.others, member{key, value})
	return err
}

func (c *chunk) feedbackField(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "blockReason":
		return jsonr.Text(d, &c.blockReason)
	case "blockReasonMessage":
		return jsonr.TextIfAny(d, &c.blockMessage)
	default:
		return d.Skip()
	}
}

func (c *chunk) candidateField(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "content":
		return jsonr.Object(d, c.contentField)
	case "finishReason":
		return jsonr.Text(d, &c.finishReason)
	case "finishMessage":
		return jsonr.TextIfAny(d, &c.finishMessage)
	case "index":
		return d.Skip()
	default:
		return c.other(d, key)
	}
}

func (c *chunk) contentField(d *jx.Decoder, key []byte) error {
	if string(key) != "parts" {
		return d.Skip()
	}
	return jsonr.Array(d, func(d *jx.Decoder) error {
		value, err := d.Raw()
		c.parts = append(c.parts, value)
		return err
	})
}

// part is a piece of text or reasoning, a whole call, or something that only Gemini knows.
type part struct {
	text, signature          string
	call                     llm.ToolCall
	thought, hasText, isCall bool
	hasUnknown               bool
}

func (p *part) field(d *jx.Decoder, key []byte) (err error) {
	if d.Next() == jx.Null {
		return d.Null()
	}
	switch string(key) {
	case "text":
		p.hasText = true
		return jsonr.Text(d, &p.text)
	case "thought":
		p.thought, err = d.Bool()
		return err
	case "thoughtSignature":
		return jsonr.Text(d, &p.signature)
	case "functionCall":
		p.isCall = true
		return jsonr.Object(d, p.callField)
	default:
		p.hasUnknown = true
		return d.Skip()
	}
}

func (p *part) callField(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "id":
		return jsonr.TextIfAny(d, &p.call.ID)
	case "name":
		return jsonr.Text(d, &p.call.Name)
	case "args":
		err := jsonr.Source(d, &p.call.Arguments)
		p.call.Arguments = strings.TrimSpace(p.call.Arguments)
		return err
	default:
		return d.Skip()
	}
}

type usage struct{ prompt, cached, candidates, thoughts int }

// field skips a count that is no number, which should spoil no answer.
func (u *usage) field(d *jx.Decoder, key []byte) error {
	var count *int
	switch string(key) {
	case "promptTokenCount":
		count = &u.prompt
	case "cachedContentTokenCount":
		count = &u.cached
	case "candidatesTokenCount":
		count = &u.candidates
	case "thoughtsTokenCount":
		count = &u.thoughts
	}
	if count == nil || d.Next() != jx.Number {
		return d.Skip()
	}
	n, err := d.Float64()
	*count = int(min(max(n, 0), 1<<30-1))
	return err
}

func (u *usage) disjoint() llm.Usage {
	return llm.Usage{
		InputTokens: max(u.prompt-u.cached, 0), CacheReadTokens: u.cached,
		OutputTokens: u.candidates + u.thoughts, ReasoningTokens: u.thoughts,
	}
}
