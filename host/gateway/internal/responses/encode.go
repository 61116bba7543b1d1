package responses

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

type encoder struct {
	meta     dialect.Meta
	settings settings
	grouped  map[string]toolName
	// clientSearch says that a call of searchTool is the client's tool search.
	clientSearch bool

	// sequence is the number of the next event.
	sequence int
	// output has the items that are done, so its length is the index of the next.
	output []json.RawMessage
	// open is the kind of the open item, or "". Its text so far is kept for keep-alives.
	open        llm.BlockKind
	text        []byte
	deltaPrefix []byte
}

// event has the members of all events.
type event struct {
	Type     string `json:"type"`
	Sequence int    `json:"sequence_number"`

	Response json.RawMessage      `json:"response,omitempty"`
	Error    *dialect.OpenAIError `json:"error,omitempty"`

	ItemID          string          `json:"item_id,omitempty"`
	OutputIndex     *int            `json:"output_index,omitempty"`
	ContentIndex    *int            `json:"content_index,omitempty"`
	SummaryIndex    *int            `json:"summary_index,omitempty"`
	AnnotationIndex *int            `json:"annotation_index,omitempty"`
	Item            json.RawMessage `json:"item,omitempty"`
	Part            *part           `json:"part,omitempty"`
	Annotation      json.RawMessage `json:"annotation,omitempty"`
	Logprobs        json.RawMessage `json:"logprobs,omitempty"`
	Name            string          `json:"name,omitempty"`
	Delta           *string         `json:"delta,omitempty"`
	Text            *string         `json:"text,omitempty"`
	Arguments       *string         `json:"arguments,omitempty"`
	Input           *string         `json:"input,omitempty"`
}

// emit writes the event "response."+name.
func (e *encoder) emit(dst []byte, name string, ev event) []byte {
	ev.Type, ev.Sequence = "response."+name, e.sequence
	e.sequence++
	dst = append(append(append(dst, "event: "...), ev.Type...), "\ndata: "...)
	return append(dialect.AppendJSON(dst, ev, nil), "\n\n"...)
}

func (e *encoder) begin(dst []byte) []byte {
	if e.sequence > 0 {
		return dst
	}
	ev := event{Response: dialect.AppendJSON(nil, e.response(inProgress), nil)}
	return e.emit(e.emit(dst, "created", ev), inProgress, ev)
}

func (e *encoder) added(dst []byte, item dialect.Item) []byte {
	index := len(e.output)
	return e.emit(e.begin(dst), "output_item.added", event{OutputIndex: &index, Item: e.item(item, index, inProgress)})
}

func (e *encoder) done(dst []byte, item dialect.Item) []byte {
	index := len(e.output)
	e.output = append(e.output, e.item(item, index, completed))
	return e.emit(dst, "output_item.done", event{OutputIndex: &index, Item: e.output[index]})
}

// about starts an event about the content of the current item.
func (e *encoder) about(b llm.Block) event {
	ev := event{ItemID: e.itemID(b, len(e.output)), OutputIndex: new(len(e.output))}
	switch b.Kind {
	case llm.BlockText:
		ev.ContentIndex = new(0)
	case llm.BlockReasoning:
		ev.SummaryIndex = new(0)
	default:
	}
	return ev
}

// eventNames gives the stems of the events about a block's part and its text.
func eventNames(kind llm.BlockKind) (partName, textName string) {
	if kind == llm.BlockReasoning {
		return "reasoning_summary_part", "reasoning_summary_text"
	}
	return "content_part", "output_text"
}

func (e *encoder) Open(dst []byte, kind llm.BlockKind) []byte {
	block := llm.Block{Kind: kind}
	partName, textName := eventNames(kind)
	ev, place := e.about(block), `"content_index":0,"logprobs":[]`
	if kind == llm.BlockReasoning {
		place = `"summary_index":0`
	}
	e.open, e.text = kind, e.text[:0]
	e.deltaPrefix = fmt.Appendf(e.deltaPrefix[:0],
		"event: response.%[1]s.delta\n"+`data: {"type":"response.%[1]s.delta","item_id":%s,"output_index":%d,%s,"sequence_number":`,
		textName, dialect.Quote(nil, ev.ItemID), len(e.output), place)
	ev.Part = new(partOf(block))
	return e.emit(e.added(dst, dialect.Item{Block: block}), partName+".added", ev)
}

func (e *encoder) Delta(dst []byte, text string) []byte {
	dst = strconv.AppendInt(append(dst, e.deltaPrefix...), int64(e.sequence), 10)
	e.sequence++
	e.text = append(e.text, text...)
	return append(dialect.Quote(append(dst, `,"delta":`...), text), "}\n\n"...)
}

func (e *encoder) Close(dst []byte, item dialect.Item) []byte {
	partName, textName := eventNames(item.Kind)
	whole, about := partOf(item.Block), e.about(item.Block)
	for i, annotation := range whole.Annotations {
		ev := about
		ev.AnnotationIndex, ev.Annotation = &i, annotation
		dst = e.emit(dst, "output_text.annotation.added", ev)
	}
	textDone, partDone := about, about
	textDone.Text, textDone.Logprobs, partDone.Part = &item.Text, whole.Logprobs, &whole
	dst = e.emit(dst, textName+".done", textDone)
	dst = e.emit(dst, partName+".done", partDone)
	e.open = ""
	return e.done(dst, item)
}

func (e *encoder) Block(dst []byte, item dialect.Item) []byte {
	dst = e.added(dst, item)
	if call := item.ToolCall; call != nil && !e.isSearch(call) {
		name, delta, whole := "function_call_arguments", e.about(item.Block), e.about(item.Block)
		if delta.Delta = &call.Arguments; call.FreeForm {
			name, whole.Input = "custom_tool_call_input", &call.Arguments
		} else {
			whole.Name, whole.Arguments = e.clientName(call.Name).name, &call.Arguments
		}
		dst = e.emit(e.emit(dst, name+".delta", delta), name+".done", whole)
	}
	return e.done(dst, item)
}

// KeepAlive has the output so far, since an accumulator may take it in place of its own.
func (e *encoder) KeepAlive(dst []byte) []byte {
	if e.sequence == 0 {
		return e.begin(dst)
	}
	r := e.response(inProgress)
	if r.Output = append(r.Output, e.output...); e.open != "" {
		open := dialect.Item{Block: llm.Block{Kind: e.open, Text: string(e.text)}}
		r.Output = append(r.Output, e.item(open, len(e.output), inProgress))
	}
	return e.emit(dst, inProgress, event{Response: dialect.AppendJSON(nil, r, nil)})
}

func (e *encoder) End(dst []byte, outcome dialect.Outcome) []byte {
	r := e.final(outcome, e.output)
	return e.emit(e.begin(dst), r.Status, event{Response: dialect.AppendJSON(nil, r, outcome.Finish.Extra)})
}

func (e *encoder) Whole(dst []byte, outcome dialect.Outcome) []byte {
	output := make([]json.RawMessage, len(outcome.Items))
	for i, item := range outcome.Items {
		output[i] = e.item(item, i, completed)
	}
	return dialect.AppendJSON(dst, e.final(outcome, output), outcome.Finish.Extra)
}
