package conversation

import (
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
)

// History is what a log amounts to: the messages that the next request is made of.
type History struct {
	// System is nil if there is no system prompt.
	System *llm.Message
	Items  []Item
	// Generation advances with each compaction.
	Generation int
	// Turn is the number of the latest one.
	Turn int
}

// Item is a message of the history, with the place of its entry.
type Item struct {
	llm.Message
	Seq, Turn int
}

func (h *History) apply(e Entry) {
	h.Turn = max(h.Turn, e.Turn)
	switch {
	case e.Type == SystemSet:
		h.System = e.Message
	case e.Type == MessageAdded && e.Message != nil:
		h.Items = append(h.Items, Item{*e.Message, e.Seq, e.Turn})
	case e.Type == InputWithdrawn:
		for _, item := range slices.Backward(h.Items) {
			if item.Turn != e.Turn || slices.ContainsFunc(item.Blocks, func(b llm.Block) bool { return b.ToolResult != nil }) {
				break
			}
			h.Items = h.Items[:len(h.Items)-1]
		}
	case e.Type == Compacted:
		h.Generation = e.Generation
		for _, r := range e.Replacements {
			if from, to := h.index(r.From), h.index(r.Through+1); from < to {
				h.Items = slices.Replace(h.Items, from, to, Item{r.Message, r.From, h.Items[from].Turn})
			}
		}
	}
}

func (h *History) index(seq int) int {
	i, _ := slices.BinarySearchFunc(h.Items, seq, func(item Item, seq int) int { return item.Seq - seq })
	return i
}

// Messages returns the system prompt and the items, in a slice of their own.
func (h *History) Messages() []llm.Message {
	messages := make([]llm.Message, 0, len(h.Items)+1)
	if h.System != nil {
		messages = append(messages, *h.System)
	}
	for _, item := range h.Items {
		messages = append(messages, item.Message)
	}
	return messages
}

// OpenCalls returns the tool calls of the last answer that have no result, neither
// in the history nor in the messages that are about to follow it.
func (h *History) OpenCalls(following ...llm.Message) []llm.ToolCall {
	answered := make(map[string]int)
	note := func(m llm.Message) {
		for _, b := range m.Blocks {
			if b.ToolResult != nil {
				answered[b.ToolResult.CallID]++
			}
		}
	}
	for _, m := range following {
		if m.Role == llm.RoleAssistant {
			break // Later results answer later calls, whose ids may be the same.
		}
		note(m)
	}
	for _, item := range slices.Backward(h.Items) {
		if item.Role == llm.RoleAssistant {
			return slices.DeleteFunc(item.ToolCalls(), func(call llm.ToolCall) bool {
				answered[call.ID]--
				return answered[call.ID] >= 0
			})
		}
		note(item.Message)
	}
	return nil
}
