package responses

import (
	"github.com/go-faster/jx"

	"github.com/llmhost/llmhost/sdk/wire/internal/jsonr"
)

// event has the members of all the events that matter. Raw values point into its data.
type event struct {
	name, itemID []byte
	// index is the output_index, or -1. Part is the summary_index.
	index, part int
	// The types of these depend on the event, and events that are unknown may use any.
	delta, whole, item, response jx.Raw
	hasError                     bool
}

func (e *event) parse(d *jx.Decoder) error {
	*e = event{name: e.name[:0], itemID: e.itemID[:0], index: -1}
	return jsonr.Event(d, e.field)
}

func (e *event) field(d *jx.Decoder, key []byte) (err error) {
	if d.Next() == jx.Null {
		return d.Null()
	}
	switch string(key) {
	case "type":
		e.name, err = d.StrAppend(e.name[:0])
	case "item_id":
		e.itemID, err = d.StrAppend(e.itemID[:0])
	case "output_index":
		e.index, err = d.Int()
	case "summary_index":
		e.part, err = d.Int()
	case "delta":
		e.delta, err = d.Raw()
	case "arguments", "input":
		e.whole, err = d.Raw()
	case "item":
		e.item, err = d.Raw()
	case "response":
		e.response, err = d.Raw()
	case "error":
		e.hasError, err = true, d.Skip()
	default:
		err = d.Skip()
	}
	return err
}
