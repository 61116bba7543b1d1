package responses

import (
	"encoding/json"
	"maps"

	"github.com/llmhost/llmhost/sdk/llm"
)

// members is a JSON object whose values are left as they came.
type members map[string]json.RawMessage

// membersOf leaves out nulls, and is empty for anything but an object.
func membersOf(object []byte) members {
	var m members
	if len(object) > 0 && json.Unmarshal(object, &m) == nil {
		maps.DeleteFunc(m, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	}
	return m
}

// text is the member's value if that is a string.
func (m members) text(key string) (text string) {
	_ = json.Unmarshal(m[key], &text)
	return text
}

// without removes the keys and returns what is left, or nil if nothing is.
func (m members) without(keys ...string) json.RawMessage {
	for _, key := range keys {
		delete(m, key)
	}
	if len(m) == 0 {
		return nil
	}
	object, _ := json.Marshal(m) // The values were parsed.
	return object
}

func extra(e *llm.Extra) []byte { return e.For(llm.WireResponses).JSON }

func asExtra(object []byte) *llm.Extra {
	if object == nil {
		return nil
	}
	return &llm.Extra{Wire: llm.WireResponses, JSON: object}
}
