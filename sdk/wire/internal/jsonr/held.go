package jsonr

import (
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

// maxHeldBytes leaves room for the largest event, and as much again.
const maxHeldBytes = 2 * provider.MaxEventBytes

// Held counts the bytes that a decoder keeps without writing them, which no host can limit.
type Held int

// Add fails once a response has passed the limit.
func (h *Held) Add(size int) error {
	if *h += Held(size); *h > maxHeldBytes {
		return llm.Failf(llm.CodeMalformedResponse, "the response has more than %d MiB of signatures, citations and other state", maxHeldBytes>>20)
	}
	return nil
}
