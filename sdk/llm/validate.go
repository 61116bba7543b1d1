package llm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Validate reports the first part of the request that no provider could take.
func (r *Request) Validate() error {
	if len(r.Messages) == 0 {
		return errors.New("messages: there are none")
	}
	for i, m := range r.Messages {
		if err := m.validate(); err != nil {
			return fmt.Errorf("messages[%d].%w", i, err)
		}
	}
	for i, t := range r.Tools {
		if err := t.validate(); err != nil {
			return fmt.Errorf("tools[%d]: %w", i, err)
		}
	}
	switch {
	case !slices.Contains([]ToolMode{"", ToolsAuto, ToolsNone, ToolsRequired}, r.ToolChoice.Mode):
		return fmt.Errorf("toolChoice.mode: %q is not auto, none or required", r.ToolChoice.Mode)
	case r.ToolChoice.Name != "" && r.ToolChoice.Mode != ToolsRequired:
		return errors.New("toolChoice.name: needs the mode required")
	case r.MaxTokens < 0:
		return errors.New("maxTokens: is negative")
	case !finite(r.Temperature):
		return errors.New("temperature: is not a number")
	case !finite(r.TopP):
		return errors.New("topP: is not a number")
	case r.ResponseFormat != nil && !emptyOrJSON(r.ResponseFormat.Schema):
		return errors.New("responseFormat.schema: is not JSON")
	}
	return r.Extra.validate()
}

func (m Message) validate() error {
	if m.Role != RoleSystem && m.Role != RoleUser && m.Role != RoleAssistant {
		return fmt.Errorf("role: %q is not system, user or assistant", m.Role)
	}
	for i := range m.Blocks {
		if err := m.Blocks[i].validate(m.Role); err != nil {
			return fmt.Errorf("content[%d]: %w", i, err)
		}
	}
	return m.Extra.validate()
}

func (b *Block) validate(role Role) error {
	switch b.Kind {
	case BlockText:
	case BlockReasoning:
		if role != RoleAssistant {
			return errors.New("reasoning belongs in an assistant message")
		}
	case BlockImage, BlockDocument:
		if b.Media == nil || (len(b.Media.Data) == 0) == (b.Media.URL == "") {
			return fmt.Errorf("the %s needs either media.data or media.url", b.Kind)
		}
		if b.Media.URL == "" && b.Media.Type == "" {
			return fmt.Errorf("the %s needs media.type", b.Kind)
		}
	case BlockToolCall:
		if role != RoleAssistant || b.ToolCall == nil || b.ToolCall.Name == "" {
			return errors.New("a tool call needs toolCall.name and belongs in an assistant message")
		}
	case BlockToolResult:
		if role != RoleUser || b.ToolResult == nil {
			return errors.New("a tool result needs toolResult and belongs in a user message")
		}
		for i := range b.ToolResult.Blocks {
			// The system role admits just what a result may hold, so results cannot nest.
			if err := b.ToolResult.Blocks[i].validate(RoleSystem); err != nil {
				return fmt.Errorf("toolResult.content[%d]: %w", i, err)
			}
		}
	case BlockOpaque:
		if b.Extra == nil || len(b.Extra.JSON) == 0 {
			return errors.New("an opaque block needs extra.json")
		}
	default:
		return fmt.Errorf("unknown type %q", b.Kind)
	}
	return errors.Join(b.Cache.validate(), b.Extra.validate())
}

func (t Tool) validate() error {
	switch t.Kind {
	case "", ToolFunction, ToolFreeForm:
		if t.Name == "" {
			return errors.New("has no name")
		}
	case ToolOpaque:
		if t.Extra == nil || len(t.Extra.JSON) == 0 {
			return errors.New("an opaque tool needs extra.json")
		}
	default:
		return fmt.Errorf("unknown type %q", t.Kind)
	}
	if !emptyOrJSON(t.Schema) {
		return errors.New("parameters is not JSON")
	}
	return errors.Join(t.Cache.validate(), t.Extra.validate())
}

func (h CacheHint) validate() error {
	if h != "" && h != CacheShort && h != CacheLong {
		return fmt.Errorf("cache: %q is not short or long", h)
	}
	return nil
}

func (e *Extra) validate() error {
	if e != nil && len(e.JSON) > 0 && (!json.Valid(e.JSON) || bytes.TrimSpace(e.JSON)[0] != '{') {
		return errors.New("extra.json: is not a JSON object")
	}
	return nil
}

func emptyOrJSON(text json.RawMessage) bool { return len(text) == 0 || json.Valid(text) }

func finite(n *float64) bool { return n == nil || !math.IsNaN(*n) && !math.IsInf(*n, 0) }
