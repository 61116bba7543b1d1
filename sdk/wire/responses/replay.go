package responses

import (
	"encoding/json"

	"github.com/llmhost/llmhost/sdk/llm"
)

// state is a block's [llm.Replay]: the members of its item that the block does not hold.
type state struct {
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`

	Summary   []part `json:"summary,omitempty"`
	Content   []part `json:"content,omitempty"`
	Encrypted string `json:"encrypted_content,omitempty"`
}

// stateOf is empty for state that is missing, foreign or damaged.
func stateOf(b *llm.Block) state {
	var s state
	if data, ok := b.Replay.For(llm.WireResponses); !ok || json.Unmarshal([]byte(data), &s) != nil {
		return state{}
	}
	return s
}

// holdsReasoning is false for a mere id or summary, which a provider that stored nothing refuses.
func (s state) holdsReasoning() bool { return s.Encrypted != "" || len(s.Content) > 0 }

func (s state) replay() *llm.Replay {
	data, _ := json.Marshal(s) // Strings and parsed JSON always marshal.
	if string(data) == "{}" {
		return nil
	}
	return &llm.Replay{Wire: llm.WireResponses, Data: string(data)}
}
