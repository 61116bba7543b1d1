package chat

import (
	"github.com/go-faster/jx"

	"github.com/llmhost/llmhost/sdk/wire/internal/jsonr"
)

// reasoningFields are the names that reasoning comes under, the preferred one first.
func reasoningFields() [3]string {
	return [...]string{"reasoning_content", "reasoning", "reasoning_text"}
}

// thinkingPart stands for the name of a field when reasoning comes inside the content.
const thinkingPart = "thinking"

// chunk is one event, reduced to its first choice. Raw values point into the event.
type chunk struct {
	text                 jsonr.Piece
	reasoning            [3]jsonr.Piece // by reasoningFields
	inParts              bool           // the reasoning came as a part of the content
	opaque               string
	details, annotations jx.Raw
	fragments            []fragment

	finishReason, nativeReason string
	usage                      jx.Raw

	hasChoice   bool
	maybeError  bool
	choiceError jx.Raw

	// unmodelled lasts for the whole response.
	unmodelled unmodelled
}

// fragment is a piece of a tool call.
type fragment struct {
	index        int
	hasIndex     bool
	id, name     string
	arguments    jsonr.Piece
	extraContent string
}

func (c *chunk) parse(d *jx.Decoder) error {
	*c = chunk{fragments: c.fragments[:0], unmodelled: c.unmodelled}
	return jsonr.Event(d, func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "choices":
			return jsonr.Array(d, func(d *jx.Decoder) error {
				if c.hasChoice {
					return d.Skip()
				}
				c.hasChoice = true
				return jsonr.Object(d, c.choiceField)
			})
		case "usage":
			return jsonr.Raw(d, &c.usage)
		case "x_groq":
			return jsonr.Object(d, c.usageField)
		case "error", "code", "base_resp":
			c.maybeError = c.maybeError || d.Next() != jx.Null
		case "id", "object", "created", "model": // The gateway has its own.
		case "obfuscation", "p", "nonce", "prompt_token_ids", "prompt_text": // Padding, and echoes of the request.
		default:
			return c.unmodelled.read(d, key)
		}
		return d.Skip()
	})
}

func (c *chunk) usageField(d *jx.Decoder, key []byte) error {
	if string(key) == "usage" && c.usage == nil {
		return jsonr.Raw(d, &c.usage)
	}
	return d.Skip()
}

func (c *chunk) choiceField(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "delta":
		return jsonr.Object(d, c.deltaField)
	case "finish_reason":
		return jsonr.Text(d, &c.finishReason)
	case "native_finish_reason":
		return jsonr.TextIfAny(d, &c.nativeReason)
	case "error":
		return jsonr.Raw(d, &c.choiceError)
	default:
		return c.usageField(d, key) // Moonshot puts usage here.
	}
}

func (c *chunk) deltaField(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "content":
		if d.Next() == jx.Array {
			return c.parts(d)
		}
		return c.text.Read(d)
	case "refusal":
		return jsonr.TextIfAny(d, &c.text.Text)
	case "annotations":
		return jsonr.Raw(d, &c.annotations)
	case "reasoning_opaque":
		return jsonr.TextIfAny(d, &c.opaque)
	case "reasoning_content":
		return pieceIfAny(d, &c.reasoning[0])
	case "reasoning":
		return pieceIfAny(d, &c.reasoning[1])
	case "reasoning_text":
		return pieceIfAny(d, &c.reasoning[2])
	case "reasoning_details":
		return jsonr.Raw(d, &c.details)
	case "tool_calls":
		return jsonr.Array(d, func(d *jx.Decoder) error { return jsonr.Object(d, c.newFragment().field) })
	case "function_call":
		return jsonr.Object(d, c.newFragment().functionField)
	default:
		return d.Skip()
	}
}

func pieceIfAny(d *jx.Decoder, into *jsonr.Piece) error {
	if d.Next() != jx.String {
		return d.Skip()
	}
	return into.Read(d)
}

// parts reads content in Mistral's form: text parts, and thinking parts that hold more of them.
func (c *chunk) parts(d *jx.Decoder) error {
	var joined []byte
	thought := []byte(c.reasoning[0].Text)
	var part func(d *jx.Decoder, into *[]byte) error
	part = func(d *jx.Decoder, into *[]byte) (err error) {
		switch d.Next() {
		case jx.String:
			*into, err = d.StrAppend(*into)
			return err
		case jx.Array:
			return d.Arr(func(d *jx.Decoder) error { return part(d, into) })
		default:
			return jsonr.Object(d, func(d *jx.Decoder, key []byte) error {
				switch string(key) {
				case "text":
					return part(d, into)
				case "thinking":
					c.inParts = true
					return part(d, &thought)
				default:
					return d.Skip()
				}
			})
		}
	}
	err := part(d, &joined)
	c.text.Text, c.reasoning[0].Text = c.text.Text+string(joined), string(thought)
	return err
}

func (c *chunk) newFragment() *fragment {
	c.fragments = append(c.fragments, fragment{})
	return &c.fragments[len(c.fragments)-1]
}

func (f *fragment) field(d *jx.Decoder, key []byte) (err error) {
	switch string(key) {
	case "index":
		if f.hasIndex = d.Next() == jx.Number; f.hasIndex {
			f.index, err = d.Int()
			return err
		}
	case "id":
		return jsonr.TextIfAny(d, &f.id)
	case "function":
		return jsonr.Object(d, f.functionField)
	case "extra_content":
		return jsonr.Source(d, &f.extraContent)
	}
	return d.Skip()
}

func (f *fragment) functionField(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "name":
		return jsonr.Text(d, &f.name)
	case "arguments":
		if d.Next() == jx.String {
			return f.arguments.Read(d)
		}
		return jsonr.Source(d, &f.arguments.Text)
	default:
		return d.Skip()
	}
}
