package responses

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

// The types of item that have a kind of block. All others are opaque.
const (
	typeMessage      = "message"
	typeReasoning    = "reasoning"
	typeFunctionCall = "function_call"
	typeCustomCall   = "custom_tool_call"
)

const summarySeparator = "\n\n"

// itemJSON is an item of the output as an event describes it.
type itemJSON struct {
	state
	Type      string    `json:"type"`
	Status    string    `json:"status"`
	CallID    string    `json:"call_id"`
	Name      string    `json:"name"`
	Arguments arguments `json:"arguments"`
	Input     string    `json:"input"`

	source []byte
}

type part struct {
	Type        string    `json:"type"`
	Text        string    `json:"text"`
	Refusal     string    `json:"refusal,omitempty"`
	Annotations []members `json:"annotations,omitempty"`
}

// arguments is a string of JSON, for which some servers send the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(a)) != nil {
		*a = arguments(data)
	}
	return nil
}

func parseItem(source []byte) (*itemJSON, error) {
	j := &itemJSON{source: source}
	err := json.Unmarshal(source, j)
	switch j.Type {
	case "":
		return nil, cmp.Or(err, errors.New("an item has no type"))
	case typeMessage, typeReasoning, typeFunctionCall, typeCustomCall:
		return j, err
	default: // An opaque item may give the same names to other things.
		return j, nil
	}
}

// text is all that the item's deltas should add up to.
func (j *itemJSON) text() string {
	parts, separator := j.Content, ""
	if len(parts) == 0 {
		parts, separator = j.Summary, summarySeparator
	}
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.Text + p.Refusal
	}
	return cmp.Or(string(j.Arguments), j.Input, strings.Join(texts, separator))
}

// annotations returns those of all parts, with offsets into their joined text, or nil.
func (j *itemJSON) annotations() []byte {
	var all []members
	offset := 0
	for _, p := range j.Content {
		for _, annotation := range p.Annotations {
			for _, key := range [...]string{"start_index", "end_index"} {
				if at, err := strconv.Atoi(string(annotation[key])); err == nil {
					annotation[key] = strconv.AppendInt(nil, int64(at+offset), 10)
				}
			}
		}
		all, offset = append(all, p.Annotations...), offset+utf8.RuneCountInString(p.Text+p.Refusal)
	}
	if len(all) == 0 {
		return nil
	}
	list, _ := json.Marshal(all) // They were parsed.
	return members{"annotations": list}.without()
}

// item turns one item of the output into one block.
type item struct {
	out                  *sdk.Writer
	itemType, id, callID string
	block                *sdk.Block // nil until there is something to open it with
	sent                 []byte
	part                 int // of the summary
	ended, cut           bool
	encrypted            bool
}

func (it *item) isCall() bool {
	return it.itemType == typeFunctionCall || it.itemType == typeCustomCall
}

// differs reports whether j is another call.
func (it *item) differs(j *itemJSON) bool { return it.callID != "" && it.callID != j.CallID }

// open starts a call, or reasoning, which keeps its place even without text.
func (it *item) open(j *itemJSON) {
	switch {
	case it.block != nil, it.ended:
	case it.itemType == typeReasoning:
		it.block = it.out.Open(llm.BlockReasoning)
	case it.isCall() && j.Name != "":
		it.callID = j.CallID
		it.block = it.out.OpenToolCall(llm.ToolCall{ID: j.CallID, Name: j.Name, Arguments: string(it.sent), FreeForm: it.itemType == typeCustomCall})
	}
}

func (it *item) write(text string) {
	if text == "" {
		return
	}
	if it.block == nil && it.itemType == typeMessage {
		it.block = it.out.Open(llm.BlockText)
	} else if it.block == nil && it.itemType == typeReasoning {
		it.block = it.out.Open(llm.BlockReasoning)
	}
	if it.sent = append(it.sent, text...); it.block != nil {
		it.block.Write(text)
	}
}

// catchUp writes what the deltas left out of the whole. They cannot be taken back, so it
// fails if they gave other arguments, or text with a gap.
func (it *item) catchUp(whole string) error {
	sent := string(it.sent)
	if rest, ok := strings.CutPrefix(whole, sent); ok {
		it.write(rest)
		return nil
	}
	switch {
	case whole == "", it.itemType == typeReasoning:
	case it.itemType == typeMessage && len(strings.TrimSpace(whole)) <= len(sent):
	case it.itemType == typeFunctionCall && sameJSON(sent, whole):
	default:
		return llm.Failf(llm.CodeMalformedResponse, "the deltas of a %s do not add up to the finished item", it.itemType)
	}
	return nil
}

func sameJSON(a, b string) bool {
	var x, y any
	return json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && reflect.DeepEqual(x, y)
}

// end completes the block from the finished item. A repetition does nothing.
func (it *item) end(j *itemJSON) error {
	if it.ended {
		return nil
	}
	it.open(j)
	it.ended, it.cut = true, j.Status == "incomplete"
	if !it.isCall() && it.itemType != typeMessage && it.itemType != typeReasoning {
		it.block = it.out.Open(llm.BlockOpaque)
		it.block.Extra = asExtra(bytes.Clone(j.source))
		it.block.End()
		return nil
	}
	if err := it.catchUp(j.text()); err != nil || it.block == nil {
		return err
	}
	switch {
	case it.isCall():
		it.block.Replay = state{ID: j.ID}.replay()
		it.block.Extra = asExtra(membersOf(j.source).without("type", "id", "status", "call_id", "name", "arguments", "input"))
	case it.itemType == typeMessage:
		it.block.Replay, it.block.Extra = state{ID: j.ID, Phase: j.Phase}.replay(), asExtra(j.annotations())
	case j.holdsReasoning():
		it.block.Replay, it.encrypted = j.replay(), j.Encrypted != ""
	}
	it.block.End()
	return nil
}
