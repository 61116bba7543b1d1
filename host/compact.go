package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// An old tool result over oversizedBytes is cut to keptBytes, half from each end.
	oversizedBytes = 4 << 10
	keptBytes      = 2 << 10

	summaryRequest = "Summarise the conversation below for an assistant that will continue it without seeing it. " +
		"Keep the goals, decisions, facts, names and open tasks. Be brief, and answer with the summary alone.\n\n"
	summaryHeading = "Summary of the conversation so far:\n\n"
)

// compact is recovery from an overflow, in a session: once for each step, and only if the history really shrank.
func (c *call) compact(ctx context.Context, failed *llm.FailedAttempt) (*Retry, error) {
	t := c.session
	if t == nil || c.compacted || failed.Failure.Code() != llm.CodeContextWindowExceeded || !c.inTime(0) {
		return nil, nil
	}
	c.compacted = true
	generation := t.log.History.Generation
	if err := t.shrink(ctx, target{failed.Route, failed.Model}, c.window); err != nil || t.log.History.Generation == generation {
		return nil, err
	}
	if c.request = t.request(); !c.inTime(0) { // Summaries take time.
		return nil, nil
	}
	return &Retry{Kind: RetryCompact, Route: failed.Route, Model: failed.Model, Failure: failed.Failure}, nil
}

// shrink aims for three quarters of the request that did not fit, or of the window if that is smaller.
func (t *turn) shrink(ctx context.Context, model target, window int) error {
	goal := t.request().EstimateTokens()
	if window > 0 {
		goal = min(goal, window)
	}
	goal = goal * 3 / 4
	history := &t.log.History
	if err := t.replace(ctx, conversation.Entry{Replacements: shortenedResults(history.Items, t.number)}); err != nil {
		return err
	}
	// A history of several windows, as after a change of model, takes several summaries. Each takes in the one before.
	for t.request().EstimateTokens() > goal {
		items := len(history.Items)
		if err := t.summarise(ctx, model, oldestSpan(history.Items, t.number, goal), goal); err != nil {
			return err
		}
		if len(history.Items) == items || history.Items[1].Turn == t.number {
			break
		}
	}
	return nil
}

func (t *turn) replace(ctx context.Context, entry conversation.Entry) error {
	if len(entry.Replacements) == 0 {
		return nil
	}
	entry.Type, entry.Generation = conversation.Compacted, t.log.History.Generation+1
	return t.append(ctx, entry)
}

// shortenedResults spares the newest turn's results that the model has not seen yet.
func shortenedResults(items []conversation.Item, newest int) (replacements []conversation.Replacement) {
	for len(items) > 0 && items[len(items)-1].Role != llm.RoleAssistant && items[len(items)-1].Turn == newest {
		items = items[:len(items)-1]
	}
	for _, item := range items {
		message := llm.Message{Role: item.Role, Blocks: slices.Clone(item.Blocks), Extra: item.Extra}
		for i, b := range message.Blocks {
			if r := b.ToolResult; r != nil && (len(r.Text()) > oversizedBytes || slices.ContainsFunc(r.Blocks, isMedia)) {
				text := clip(transcribe(r.Blocks), keptBytes)
				message.Blocks[i].ToolResult = &llm.ToolResult{CallID: r.CallID, Blocks: []llm.Block{llm.Text(text)}, IsError: r.IsError}
			}
		}
		if message.EstimateTokens() < item.EstimateTokens() {
			replacements = append(replacements, conversation.Replacement{From: item.Seq, Through: item.Seq, Message: message})
		}
	}
	return replacements
}

func isMedia(b llm.Block) bool { return b.Media != nil }

func isResult(b llm.Block) bool { return b.ToolResult != nil }

// oldestSpan takes whole turns before the newest, for as long as they fit the budget, or beyond it
// if they are too little to be worth a summary. It never ends before a message with results,
// which would part them from their calls.
func oldestSpan(items []conversation.Item, newest, budget int) []conversation.Item {
	end, taken, tokens := 0, 0, 0
	for i := 0; i+1 < len(items) && items[i].Turn < newest; i++ {
		if tokens += items[i].EstimateTokens(); tokens > budget && taken > budget/4 {
			break
		}
		if next := items[i+1]; next.Turn != items[i].Turn && !slices.ContainsFunc(next.Blocks, isResult) && (i > 0 || tokens > budget || next.Turn == newest) {
			end, taken = i+1, tokens
		}
	}
	return items[:end]
}

// summarise leaves the history as it is if the model gives no summary, or none that is shorter.
func (t *turn) summarise(ctx context.Context, model target, span []conversation.Item, budget int) error {
	if len(span) == 0 {
		return nil
	}
	var transcript strings.Builder
	before := 0
	for _, item := range span {
		fmt.Fprintf(&transcript, "%s: %s\n\n", item.Role, transcribe(item.Blocks))
		before += item.EstimateTokens()
	}
	text := transcript.String()
	if before > budget {
		text = clip(text, int(int64(len(text))*int64(budget)/int64(before)))
	}
	request := &llm.Request{Model: model.String(), Messages: []llm.Message{llm.User(summaryRequest + text)}}
	result, err := t.askForSummary(ctx, request)
	if err != nil && result.Finish.Failure == nil {
		return err
	}
	summary := llm.User(summaryHeading + result.Message.Text())
	if result.Finish.Reason != llm.FinishStop || strings.TrimSpace(result.Message.Text()) == "" || summary.EstimateTokens() >= before {
		return nil
	}
	return t.replace(ctx, conversation.Entry{
		CallID: result.ID, Model: model.String(), Usage: result.Usage,
		Replacements: []conversation.Replacement{{From: span[0].Seq, Through: span[len(span)-1].Seq, Message: summary}},
	})
}

// askForSummary takes an overflow as final, which the mode `always` would repeat for ever.
func (t *turn) askForSummary(ctx context.Context, request *llm.Request) (Result, error) {
	overflowed := false
	return t.host.Call(ctx, request, CallOptions{
		Source: "compaction", RetryUntil: t.options.RetryUntil,
		OnEvent: func(e Event) error {
			if finish := e.Chunk.Finish; finish != nil && finish.Failure != nil {
				overflowed = finish.Failure.Code() == llm.CodeContextWindowExceeded
			}
			return nil
		},
		Committed: func() bool { return overflowed },
	})
}

// transcribe renders blocks as plain text, which any model takes without the tools' definitions.
func transcribe(blocks []llm.Block) string {
	var lines []string
	for _, b := range blocks {
		switch {
		case b.Kind == llm.BlockText:
			lines = append(lines, b.Text)
		case b.Media != nil:
			lines = append(lines, fmt.Sprintf("[%s left out]", b.Kind))
		case b.ToolCall != nil:
			lines = append(lines, fmt.Sprintf("[called %s with %s]", b.ToolCall.Name, b.ToolCall.Arguments))
		case b.ToolResult != nil:
			lines = append(lines, "[tool result] "+transcribe(b.ToolResult.Blocks))
		}
	}
	return strings.Join(lines, "\n")
}

// clip keeps the start and the end of a text.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	head, tail := strings.ToValidUTF8(text[:size/2], ""), strings.ToValidUTF8(text[len(text)-size/2:], "")
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, len(text)-len(head)-len(tail), tail)
}
