package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/sdk/llm"
)

const defaultMaxSteps = 50

// ErrTooManySteps says that the model was still calling tools when its turn ran out.
// The conversation is whole, and another Send goes on from there.
var ErrTooManySteps = errors.New("the turn reached its limit of steps")

// Conversations returns the store of all named conversations, to list, read and delete them.
func (h *Host) Conversations() *conversation.Store { return conversation.NewStore(h.db) }

// Session is a named conversation that is open for talking. Every request is derived
// from its durable log, never from what was half received.
type Session struct {
	host *Host
	name string

	mu  sync.Mutex // held for a whole turn
	log *conversation.Log
}

// OpenSession opens a conversation, new or not. If another session has it open, in any
// process, the error is [conversation.ErrBusy].
func (h *Host) OpenSession(ctx context.Context, name string) (*Session, error) {
	log, err := h.Conversations().Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return &Session{host: h, name: name, log: log}, nil
}

// Close waits for the turn in progress, and lets another session open the conversation.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.log != nil {
		s.log.Close()
		s.log = nil
	}
}

// History returns the messages that the next request will start with, and the model
// that it will ask by default. It waits for the turn in progress.
func (s *Session) History() (messages []llm.Message, model string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.log == nil {
		return nil, ""
	}
	return (&llm.Request{Messages: s.log.History.Messages()}).Clone().Messages, s.log.Model
}

// TurnOptions configures one turn. The call options apply to each of its steps, except for ID.
type TurnOptions struct {
	CallOptions
	Tools []Tool
	// MaxSteps limits the calls to the model. The default is 50.
	MaxSteps int
	// OnToolResult gets each result once it is stored.
	OnToolResult func(llm.ToolCall, llm.ToolResult)
}

// Send takes a turn: it adds the request's messages to the conversation, and asks the
// model and runs its tools until it has answered. It returns the last call's result.
//
// System messages at the start replace the conversation's system prompt. Without a model,
// the last one serves. A call of a tool in request.Tools ends the turn; send its result next.
//
// Errors are those of [Host.Call], [ErrTooManySteps], or the store's.
func (s *Session) Send(ctx context.Context, request *llm.Request, options TurnOptions) (Result, error) {
	if !s.mu.TryLock() {
		return Result{}, fmt.Errorf("the conversation %q is in the middle of a turn", s.name)
	}
	defer s.mu.Unlock()
	if s.log == nil {
		return Result{}, fmt.Errorf("the session of %q is closed", s.name)
	}
	t := &turn{Session: s, options: options, template: *request, number: s.log.History.Turn + 1}
	t.options.ID, t.template.Model = "", cmp.Or(request.Model, s.log.Model)
	t.template.SessionID = cmp.Or(request.SessionID, s.cacheKey())
	t.template.Tools = slices.Clone(request.Tools)
	for _, tool := range options.Tools {
		t.template.Tools = append(t.template.Tools, tool.Tool)
	}
	if err := t.begin(ctx); err != nil {
		return Result{}, err
	}
	for t.step = 1; ; t.step++ {
		result, err := t.ask(ctx)
		if err != nil {
			return result, err
		}
		if goOn, err := t.runTools(ctx, result.Message.ToolCalls()); err != nil || !goOn {
			return result, err
		}
		if limit := cmp.Or(options.MaxSteps, defaultMaxSteps); t.step >= limit {
			return result, fmt.Errorf("%w (%d)", ErrTooManySteps, limit)
		}
	}
}

// cacheKey stands for the conversation's name, which is none of a provider's business.
func (s *Session) cacheKey() string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(s.name))) }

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
	if _, err := t.host.targets(ctx, t.template.Model); err != nil {
		return err
	}
	var entries []conversation.Entry
	input, system := t.template.Messages, llm.Message{Role: llm.RoleSystem}
	for ; len(input) > 0 && input[0].Role == llm.RoleSystem; input = input[1:] {
		system.Blocks = append(system.Blocks, input[0].Blocks...)
	}
	if len(system.Blocks) > 0 && !reflect.DeepEqual(&system, t.log.History.System) {
		entries = append(entries, conversation.Entry{Type: conversation.SystemSet, Message: &system})
	}
	for i := range input {
		entries = append(entries, conversation.Entry{Type: conversation.MessageAdded, Message: &input[i]})
	}
	for i := range entries {
		entries[i].Turn = t.number
	}

	// These may or may not have run, so they never run again. They belong to the turn before.
	var interrupted []conversation.Entry
	for _, call := range t.log.History.OpenCalls(input...) {
		entry := resultEntry(failedResult(call, "The tool was interrupted before its result was recorded. It may or may not have taken effect."))
		entry.Turn = t.number - 1
		interrupted = append(interrupted, entry)
	}
	t.log.Model = t.template.Model
	return t.log.Append(ctx, append(interrupted, entries...)...)
}

// request is derived anew from the log for each step, and after a compaction.
func (t *turn) request() *llm.Request {
	request := t.template
	request.Messages = t.log.History.Messages()
	return &request
}

// ask makes one step's call, and stores the answer before anything acts on it.
func (t *turn) ask(ctx context.Context) (Result, error) {
	c := t.host.newCall(t.request(), t.options.CallOptions)
	c.session = t
	if err := c.do(ctx); err != nil {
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
