package mock

import (
	"encoding/json"
	"iter"
	"strings"
)

// wire frames replies for one provider API. Faults know nothing else about it.
type wire struct {
	// content gives the events of a stream up to its last piece of content.
	content func(Request, Reply) iter.Seq[string]
	// ending gives the events that make the stream a whole answer.
	ending func(Request, Reply) string
	// whole gives the body for a client that asked for no stream.
	whole      func(Request, Reply) string
	errorBody  func(apiError) string
	errorEvent func(apiError) string
	badEvent   string
	keepAlive  string
}

func wireAt(path string) (w wire, ok bool) {
	switch _, _, isGemini := geminiCall(path); {
	case isGemini:
		return geminiWire(), true
	case strings.HasSuffix(path, "/chat/completions"):
		return chatWire(), true
	case strings.HasSuffix(path, "/responses"):
		return responsesWire(), true
	case strings.HasSuffix(path, "/messages"):
		return messagesWire(), true
	default:
		return wire{}, false
	}
}

// words splits text after each space.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.SplitAfterSeq(text, " ") {
			if word != "" && !yield(word) {
				return
			}
		}
	}
}

// tokens estimates a token count from a size in bytes.
func tokens(size int) int { return (size + 3) / 4 }

func encode[T any](value T) string {
	data, _ := json.Marshal(value) // The wires' types hold only strings and numbers.
	return string(data)
}
