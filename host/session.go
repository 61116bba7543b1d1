package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/sdk/llm"
)

const defaultMaxSteps = 50

// ErrTooManySteps says that the model was still calling tools when its turn ran out.
// The conversation is whole, and another Send goes on from there.
var ErrTooManySteps = errors.New("the turn reached its limit of steps")

// Conversations returns the store of all named conversations, to list, read and delete them.
func (h *Host) Conversations() *conversation.Store { return conversation.NewStore(h.db) }

// Session is a named conversation that is open for talking. Every request is derived
// from its durable log, never from what was half received. A turn's tools and callbacks
// must not call its Close or History, which wait for that turn.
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
// The messages of a turn that fails stay in the history, and sending them again does not
// double them. If the provider refused the request itself, they are withdrawn from it.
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
		if choice := &t.template.ToolChoice; choice.Mode == llm.ToolsRequired {
			choice.Mode, choice.Name = llm.ToolsAuto, "" // Or the model could never answer.
		}
	}
}

// cacheKey stands for the conversation's name, which is none of a provider's business.
func (s *Session) cacheKey() string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(s.name))) }
