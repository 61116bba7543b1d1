package journal

import (
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// quoteBytes is the shortest passage that counts as a quote. Shorter ones match by chance.
	quoteBytes = 24
	// wholeBytes is the shortest text that counts if it is there whole.
	wholeBytes = 12
	quoteMark  = "[prompt]"
)

// WithoutPrompt replaces the passages of a failure's message that repeat the request's
// messages, as a provider's validation error may. The failure may be nil.
func WithoutPrompt(failure *llm.Failure, request *llm.Request) *llm.Failure {
	if failure == nil || failure.Origin() == llm.OriginHost {
		return failure
	}
	q := newQuotes(failure.Message())
	for _, message := range request.Messages {
		q.findBlocks(message.Blocks)
	}
	return failure.WithMessage(q.masked())
}

// quotes finds what a short message shares with long texts, in one pass over those.
type quotes struct {
	message string
	quoted  []bool
	// starts has where each passage of quoteBytes is in the message, until it is found.
	starts map[string][]int
	// likely has the passages' fingerprints, which spares nearly all look-ups in starts.
	likely [1 << 16]bool
}

func newQuotes(message string) *quotes {
	q := &quotes{message: message, quoted: make([]bool, len(message)), starts: make(map[string][]int)}
	for i := 0; i+quoteBytes <= len(message); i++ {
		passage := message[i : i+quoteBytes]
		q.starts[passage], q.likely[fingerprint(passage)] = append(q.starts[passage], i), true
	}
	return q
}

func fingerprint(passage string) uint32 {
	sample := uint32(passage[0]) | uint32(passage[7])<<8 | uint32(passage[14])<<16 | uint32(passage[quoteBytes-1])<<24
	return sample * 0x9e3779b1 >> 16
}

func (q *quotes) findBlocks(blocks []llm.Block) {
	for i := range blocks {
		b := &blocks[i]
		if q.find(b.Text); b.ToolCall != nil {
			q.find(b.ToolCall.Arguments)
		}
		if b.ToolResult != nil {
			q.findBlocks(b.ToolResult.Blocks)
		}
	}
}

func (q *quotes) find(text string) {
	for from := 0; wholeBytes <= len(text) && len(text) < quoteBytes; from += len(text) {
		at := strings.Index(q.message[from:], text)
		if at < 0 {
			break
		}
		from += at
		q.mark(from, len(text))
	}
	for i := 0; i+quoteBytes <= len(text) && len(q.starts) > 0; i++ {
		if passage := text[i : i+quoteBytes]; q.likely[fingerprint(passage)] {
			for _, start := range q.starts[passage] {
				q.mark(start, quoteBytes)
			}
			delete(q.starts, passage)
		}
	}
}

func (q *quotes) mark(start, size int) {
	for i := range size {
		q.quoted[start+i] = true
	}
}

func (q *quotes) masked() string {
	var masked strings.Builder
	for i, quoted := range q.quoted {
		if !quoted {
			masked.WriteByte(q.message[i])
		} else if i == 0 || !q.quoted[i-1] {
			masked.WriteString(quoteMark)
		}
	}
	return strings.ToValidUTF8(masked.String(), "") // A passage may end inside a character.
}
