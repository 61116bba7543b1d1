// Package conversation is the append-only log of a named conversation, and the history
// that is derived from it. To talk, open a session of a host.
package conversation

import (
	"time"

	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/sdk/llm"
)

// EntryType says what an entry records. Skip the types that you do not know.
type EntryType string

// The types of entry, with the fields that each fills.
const (
	SystemSet      EntryType = "system"            // Message, which replaces any earlier system prompt
	MessageAdded   EntryType = "message"           // Message; for an answer also CallID, Model, Finish and Usage
	AttemptFailed  EntryType = "llm/attempt"       // CallID, Model, Failure, and in Partial what had come
	RetryPlanned   EntryType = "llm/retry"         // CallID and Retry
	RetryStarted   EntryType = "llm/retry-started" // CallID and the Retry's ID
	Compacted      EntryType = "compaction"        // Generation and Replacements; for a summary also CallID, Model and Usage
	InputWithdrawn EntryType = "withdrawal"        // Turn, whose unanswered messages leave the history, back to its last tool result
)

// Entry is one line of a conversation's log.
type Entry struct {
	// Seq counts the entries from 1. A turn begins with the user's input, and each call in it is a step.
	Seq  int       `json:"seq"`
	Turn int       `json:"turn"`
	Step int       `json:"step,omitempty"`
	Type EntryType `json:"type"`
	At   time.Time `json:"at"`

	Message *llm.Message `json:"message,omitempty"`
	CallID  string       `json:"callId,omitempty"`
	// Model is "route/model".
	Model   string           `json:"model,omitempty"`
	Finish  llm.FinishReason `json:"finish,omitempty"`
	Usage   *llm.Usage       `json:"usage,omitempty"`
	Failure *llm.Failure     `json:"failure,omitempty"`
	Partial []llm.Block      `json:"partial,omitempty"`
	Retry   *journal.Retry   `json:"retry,omitempty"`

	// Generation counts the compactions so far.
	Generation   int           `json:"generation,omitempty"`
	Replacements []Replacement `json:"replacements,omitempty"`
}

// Replacement puts one message in place of those of the entries From to Through, in the
// history only: the log keeps them. It then stands at From.
type Replacement struct {
	From    int         `json:"from"`
	Through int         `json:"through"`
	Message llm.Message `json:"message"`
}

// Summary describes a conversation.
type Summary struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Model is the name that the latest turn asked for.
	Model string `json:"model"`
	Turns int    `json:"turns"`
}
