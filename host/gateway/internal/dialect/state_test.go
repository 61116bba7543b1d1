package dialect

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/sdk/llm"
)

func TestStateComesBackWholeOrNotAtAll(t *testing.T) {
	notes := []Note{{Text: "hm", Replay: llm.Replay{Wire: llm.WireChat}}, {For: "text:1", Replay: llm.Replay{Data: "signature"}}}
	if got := decodeState(EncodeState(notes)); !slices.EqualFunc(got, notes, func(a *Note, b Note) bool { return *a == b }) {
		t.Errorf("got %v, want %v", got, notes)
	}
	const note = `{"replay":{"data":"a"}}`
	for _, damaged := range []string{"", note, "[" + note, "[" + note + ",", "[" + note + ",0]", "[" + note + ",{}]"} {
		if got := decodeState(statePrefix + base64.RawURLEncoding.EncodeToString([]byte(damaged))); got != nil {
			t.Errorf("%s gave %v", damaged, got)
		}
	}
}

func TestEmptyNotesAreNotCollected(t *testing.T) {
	state := statePrefix + base64.RawURLEncoding.EncodeToString([]byte("["+strings.Repeat("{},", 100_000)+"{}]"))
	if got := decodeState(state); got != nil {
		t.Errorf("got %d notes", len(got))
	}
}
