package host

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/sdk/llm"
)

// turn is one Send.
type turn struct {
	*Session
	options      TurnOptions
	template     llm.Request
	number, step int
}

func (t *turn) append(ctx context.Context, entries ...conversation.Entry) error {
	for i := range entries {
		entries[i].Turn, entries[i].Step = t.number, t.step
	}
	return t.log.Append(ctx, entries...)
}

// begin stores the turn's input. What could never be sent is refused first, so that it does not stay in the history.
func (t *turn) begin(ctx context.Context) error {
	if err := validate(&t.template); err != nil {
		return err
	}
	input, system := t.template.Messages, llm.Message{Role: llm.RoleSystem}
	for ; len(input) > 0 && input[0].Role == llm.RoleSystem; input = input[1:] {
		system.Blocks = append(system.Blocks, input[0].Blocks...)
	}
	if err := t.check(input); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalidRequest, err)
	}
	if _, err := t.host.targets(ctx, t.template.Model); err != nil {
		return err
	}
	entries := t.looseEnds(input)
	if len(system.Blocks) > 0 && !reflect.DeepEqual(&system, t.log.History.System) {
		entries = append(entries, conversation.Entry{Type: conversation.SystemSet, Turn: t.number, Message: &system})
	}
	for i := range input {
		entries = append(entries, conversation.Entry{Type: conversation.MessageAdded, Turn: t.number, Message: &input[i]})
	}
	t.log.Model = t.template.Model
	return t.log.Append(ctx, entries...)
}

func (t *turn) check(input []llm.Message) error {
	if !slices.ContainsFunc(input, saysSomething) {
		return errors.New("messages: a turn needs one that is not blank, besides the system prompt")
	}
	if t.options.MaxSteps < 0 {
		return errors.New("MaxSteps: is negative")
	}
	named := make(map[string]int)
	for _, tool := range t.template.Tools {
		named[tool.Name]++
	}
	for _, tool := range t.options.Tools {
		if tool.Run == nil {
			return fmt.Errorf("tools: %q has no Run function", tool.Name)
		}
		if named[tool.Name] > 1 {
			return fmt.Errorf("tools: two are named %q", tool.Name)
		}
	}
	return nil
}

func saysSomething(m llm.Message) bool {
	return slices.ContainsFunc(m.Blocks, func(b llm.Block) bool {
		return b.Kind != llm.BlockReasoning && (b.Kind != llm.BlockText || strings.TrimSpace(b.Text) != "")
	})
}

// looseEnds returns the entries that close the turn before, if it was left unfinished.
func (t *turn) looseEnds(input []llm.Message) (entries []conversation.Entry) {
	history := &t.log.History
	items := history.Items
	if start := len(items) - len(input); start >= 0 && (start == 0 || items[start-1].Turn < history.Turn) &&
		slices.EqualFunc(items[start:], input, func(item conversation.Item, m llm.Message) bool {
			return item.Turn == history.Turn && reflect.DeepEqual(item.Message, m)
		}) {
		// The same input again, after it got no answer.
		return []conversation.Entry{{Type: conversation.InputWithdrawn, Turn: history.Turn}}
	}
	// These may or may not have run, so they never run again.
	for _, call := range history.OpenCalls(input...) {
		entry := resultEntry(failedResult(call, "The tool was interrupted before its result was recorded. It may or may not have taken effect."))
		entry.Turn = history.Turn
		entries = append(entries, entry)
	}
	return entries
}

// request is derived anew from the log for each step, and after a compaction.
func (t *turn) request() *llm.Request {
	request := t.template
	request.Messages = alternating(t.log.History.Messages())
	return &request
}

// alternating joins the user messages that a failed turn, an empty answer or a summary leaves
// side by side, since some models refuse two in a row. It reuses the slice, but no message's blocks.
func alternating(messages []llm.Message) []llm.Message {
	isPrompt := func(m llm.Message) bool {
		return m.Role == llm.RoleUser && m.Extra == nil && !slices.ContainsFunc(m.Blocks, isResult)
	}
	messages = slices.DeleteFunc(messages, func(m llm.Message) bool { return !saysSomething(m) })
	joined := messages[:0]
	for len(messages) > 0 {
		message, n := messages[0], 1
		for ; n < len(messages) && isPrompt(messages[n-1]) && isPrompt(messages[n]); n++ {
			if n == 1 {
				message.Blocks = slices.Clone(message.Blocks)
			}
			if last := &message.Blocks[len(message.Blocks)-1]; last.Kind == llm.BlockText {
				last.Text += "\n\n"
			}
			message.Blocks = append(message.Blocks, messages[n].Blocks...)
		}
		joined, messages = append(joined, message), messages[n:]
	}
	return joined
}

// ask makes one step's call, and stores the answer before anything acts on it.
func (t *turn) ask(ctx context.Context) (Result, error) {
	c := t.host.newCall(t.request(), t.options.CallOptions)
	c.session = t
	if err := c.do(ctx); err != nil {
		// Input that a provider refuses would otherwise fail every later turn too.
		if failure := c.result.Finish.Failure; failure != nil && t.step == 1 && blamesRequest(failure.Code()) {
			if err := t.append(ctx, conversation.Entry{Type: conversation.InputWithdrawn, CallID: c.result.ID}); err != nil {
				return c.result, err
			}
		}
		return c.result, err
	}
	last := c.result.Attempts[len(c.result.Attempts)-1]
	return c.result, t.append(ctx, conversation.Entry{
		Type: conversation.MessageAdded, Message: &c.result.Message, CallID: c.result.ID,
		Model: target{last.Route, last.Model}.String(), Finish: c.result.Finish.Reason, Usage: c.result.Usage,
	})
}

// logFailure keeps a failed attempt in the log, out of the history. A call outside a session has a nil turn.
func (t *turn) logFailure(ctx context.Context, callID string, attempt *Attempt, partial *llm.Assembler) error {
	if t == nil {
		return nil
	}
	return t.append(ctx, conversation.Entry{
		Type: conversation.AttemptFailed, CallID: callID, Model: target{attempt.Route, attempt.Model}.String(),
		Failure: attempt.Failure, Usage: attempt.Usage, Partial: partial.Partial(),
	})
}

func (t *turn) logRetry(ctx context.Context, callID string, kind conversation.EntryType, retry *Retry) error {
	if t == nil {
		return nil
	}
	record := retry.record()
	if kind == conversation.RetryStarted {
		record = &journal.Retry{ID: retry.ID}
	}
	return t.append(ctx, conversation.Entry{Type: kind, CallID: callID, Retry: record})
}
