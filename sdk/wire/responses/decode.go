package responses

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"

	"github.com/go-faster/jx"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonr"
)

// itemBytes is about what it costs to keep track of an item.
const itemBytes = 256

// NewDecoder returns a decoder for one response, which writes to out. A stream is
// complete once it has response.completed or response.incomplete.
//
// An item of a hosted tool becomes an opaque block, and a message's annotations its
// text block's Extra, as {"annotations":[...]}. The words of a refusal are text.
func NewDecoder(out *sdk.Writer, _ Options) provider.Decoder {
	return &decoder{out: out, byIndex: make(map[int]*item), byID: make(map[string]*item)}
}

type decoder struct {
	out   *sdk.Writer
	json  jx.Decoder
	event event

	items   []*item
	byIndex map[int]*item
	byID    map[string]*item
	finish  *llm.Finish
	held    jsonr.Held
}

func (d *decoder) Event(event provider.Event) (provider.Progress, error) {
	data := bytes.TrimSpace(event.Data)
	switch {
	case string(event.Name) == "error":
		return provider.Done, provider.NewError(data)
	case string(event.Name) == "ping", string(event.Name) == "keepalive":
		return provider.Streaming, nil
	case string(data) == "[DONE]":
		return provider.Done, nil
	}
	e, known := &d.event, len(d.items)
	d.json.ResetBytes(data)
	err := e.parse(&d.json)
	// A hosted tool's event may have an error that is not the response's.
	if err != nil || len(e.name) == 0 || e.hasError && e.index < 0 {
		if reported := provider.FindError(data); reported != nil {
			return provider.Done, reported
		}
	}
	if len(e.name) == 0 {
		e.name = append(e.name, event.Name...)
	}
	if err == nil {
		err = d.apply(e, data)
	}
	if err != nil {
		return provider.Done, typed(err, data)
	}
	if len(d.items) > known {
		err = d.held.Add(itemBytes + len(d.items[known].id))
	}
	if err != nil || d.finish != nil {
		return provider.Done, err
	}
	return provider.Streaming, nil
}

// typed takes an error that is neither a report nor a failure for one of parsing.
func typed(err error, data []byte) error {
	_, reported := errors.AsType[*provider.Error](err)
	if _, failed := errors.AsType[*llm.Failure](err); reported || failed {
		return err
	}
	return provider.Malformed(data, err)
}

func (d *decoder) apply(e *event, data []byte) error {
	switch string(e.name) {
	case "response.output_text.delta", "response.refusal.delta":
		return d.delta(e, typeMessage)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta", "response.reasoning.delta":
		return d.delta(e, typeReasoning)
	case "response.function_call_arguments.delta":
		return d.delta(e, typeFunctionCall)
	case "response.custom_tool_call_input.delta":
		return d.delta(e, typeCustomCall)
	case "response.function_call_arguments.done":
		return d.argumentsDone(e, typeFunctionCall)
	case "response.custom_tool_call_input.done":
		return d.argumentsDone(e, typeCustomCall)
	case "response.output_item.added":
		return d.added(e)
	case "response.output_item.done":
		return d.done(e)
	case "response.completed", "response.incomplete", "response.failed", "response.cancelled":
		return d.conclude(string(e.name[len("response."):]), e.response)
	case "error", "response.error":
		return provider.NewError(data)
	default:
		return nil
	}
}

// find returns the item that an event is about, or a new one. Some servers give every
// item the same index, and others a new id with every event, so neither decides alone.
func (d *decoder) find(index int, id []byte, itemType string) *item {
	it := d.byIndex[index]
	if it == nil || it.itemType != itemType || it.id != string(id) {
		if named := d.byID[string(id)]; named != nil && named.itemType == itemType && (it != nil || index < 0) {
			return named
		}
	}
	if it == nil || it.itemType != itemType {
		return d.add(index, string(id), itemType)
	}
	return it
}

func (d *decoder) add(index int, id, itemType string) *item {
	it := &item{out: d.out, itemType: itemType, id: id}
	d.items, d.byIndex[index] = append(d.items, it), it
	if id != "" {
		d.byID[id] = it
	}
	return it
}

func (d *decoder) delta(e *event, itemType string) error {
	if e.delta == nil {
		return nil
	}
	d.json.ResetBytes(e.delta)
	text, err := d.json.Str()
	if err != nil || text == "" {
		return err
	}
	it := d.find(e.index, e.itemID, itemType)
	if it.ended {
		return errors.New("its item has ended")
	}
	if e.part > it.part && len(it.sent) > 0 {
		text = summarySeparator + text
	}
	it.part = max(it.part, e.part)
	if it.write(text); it.block == nil {
		return d.held.Add(len(text))
	}
	return nil
}

func (d *decoder) argumentsDone(e *event, itemType string) error {
	it := d.find(e.index, e.itemID, itemType)
	if it.ended || e.whole == nil {
		return nil
	}
	var whole arguments
	if err := json.Unmarshal(e.whole, &whole); err != nil {
		return err
	}
	if it.block == nil {
		return cmp.Or(d.held.Add(len(whole)), it.catchUp(string(whole)))
	}
	return it.catchUp(string(whole))
}

func (d *decoder) added(e *event) error {
	j, err := parseItem(e.item)
	if err != nil {
		return err
	}
	it := d.byIndex[e.index]
	if it == nil || it.itemType != j.Type || it.id != j.ID || it.differs(j) || it.ended && j.ID == "" {
		it = d.add(e.index, j.ID, j.Type)
	}
	it.open(j)
	return nil
}

func (d *decoder) done(e *event) error {
	j, err := parseItem(e.item)
	if err != nil {
		return err
	}
	it := d.find(e.index, []byte(j.ID), j.Type)
	if it.ended && (it.id != j.ID || it.differs(j)) {
		it = d.add(e.index, j.ID, j.Type)
	}
	return it.end(j)
}

func (d *decoder) End() error {
	if d.finish == nil {
		return provider.ErrIncomplete
	}
	d.out.Finish(*d.finish)
	return nil
}
