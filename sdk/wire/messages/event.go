package messages

import (
	"github.com/go-faster/jx"

	"github.com/llmhost/llmhost/sdk/wire/internal/jsonr"
)

// event is what every event is read for. Its slices are valid until the next one.
type event struct {
	kind       []byte
	index      int
	maybeError bool

	// These are the members of a block's delta.
	text, thinking, arguments, signature string
	citation                             jx.Raw
	unknownDelta                         bool
}

func (e *event) parse(d *jx.Decoder) error {
	*e = event{kind: e.kind[:0]}
	return jsonr.Event(d, e.field)
}

func (e *event) field(d *jx.Decoder, key []byte) (err error) {
	switch string(key) {
	case "type":
		e.kind, err = d.StrAppend(e.kind[:0])
		return err
	case "index":
		e.index, err = d.Int()
		return err
	case "delta":
		if d.Next() == jx.Object {
			return d.ObjBytes(e.deltaField)
		}
	case "error", "base_resp":
		e.maybeError = true
	}
	return d.Skip()
}

func (e *event) deltaField(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "text":
		return jsonr.Text(d, &e.text)
	case "thinking":
		return jsonr.Text(d, &e.thinking)
	case "partial_json":
		return jsonr.Text(d, &e.arguments)
	case "signature":
		return jsonr.Text(d, &e.signature)
	case "citation":
		return jsonr.Raw(d, &e.citation)
	case "type":
	default:
		e.unknownDelta = true
	}
	return d.Skip()
}
