package dialect

import (
	"encoding/json"

	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/internal/jsontext"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Quote appends text as a JSON string, without allocating.
func Quote(dst []byte, text string) []byte { return jsontext.AppendQuoted(dst, text) }

// AppendJSON appends a value on one line. If it is an object, the members of
// extra whose keys it lacks are added. The value's raw messages must be valid JSON.
func AppendJSON[T any](dst []byte, value T, extra *llm.Extra) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // The host has checked all raw JSON, so this is a bug. It aborts the response.
	}
	if rest := unclaimed(data, extra); rest != nil {
		if data = data[:len(data)-1]; len(data) > 1 {
			data = append(data, ',')
		}
		data = append(data, rest[1:]...)
	}
	return append(dst, data...)
}

// unclaimed is the object of extra's members that object lacks, on one line, or nil.
func unclaimed(object []byte, extra *llm.Extra) []byte {
	if extra == nil || len(extra.JSON) == 0 || object[0] != '{' {
		return nil
	}
	own, ownErr := jsondoc.Parse(object)
	more, moreErr := jsondoc.Parse(extra.JSON)
	if ownErr != nil || moreErr != nil {
		return nil
	}
	var keys []string
	for key := range own.Members() {
		keys = append(keys, key)
	}
	rest := more.Rest(keys...)
	if rest != nil {
		rest, _ = json.Marshal(json.RawMessage(rest)) // Parse has checked it.
	}
	return rest
}
