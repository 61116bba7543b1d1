package chat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonr"
)

// calls joins fragments into tool calls. Neither index nor id can be relied on alone.
type calls struct {
	all     []*call
	latest  *call
	byIndex map[int]*call
	byID    map[string]*call
	// nameless counts the calls that have no block yet.
	nameless int
}

type call struct {
	id, name  string
	arguments []byte
	joiner    jsonr.Joiner
	replay    *llm.Replay
	block     *sdk.Block // nil until the name is known
}

// add reports whether the fragment said anything.
func (s *calls) add(f *fragment, out *sdk.Writer) bool {
	if f.id == "" && f.name == "" && f.arguments.Empty() && f.extraContent == "" {
		return false
	}
	if s.byID == nil {
		s.byIndex, s.byID = make(map[int]*call), make(map[string]*call)
	}
	c := s.find(f)
	if c == nil {
		c = &call{}
		s.all = append(s.all, c)
		s.nameless++
	}
	if s.latest = c; f.hasIndex {
		s.byIndex[f.index] = c
	}
	if c.id == "" && f.id != "" {
		c.id = f.id
		if s.byID[f.id] == nil {
			s.byID[f.id] = c
		}
	}
	if f.extraContent != "" {
		c.replay = &llm.Replay{Wire: llm.WireChat, Data: f.extraContent}
	}
	arguments := c.joiner.Join(&f.arguments)
	c.arguments = append(c.arguments, arguments...)
	if c.block != nil {
		c.block.Write(arguments)
	} else if f.name != "" {
		s.open(c, f.name, out)
	}
	if c.block != nil {
		c.block.Replay = c.replay
	}
	return true
}

func (s *calls) open(c *call, name string, out *sdk.Writer) {
	opening := llm.ToolCall{Name: name, Arguments: string(c.arguments)}
	if s.byID[c.id] == c { // Otherwise the id is missing or taken, and the writer makes one up.
		opening.ID = c.id
	}
	c.name, c.block = name, out.OpenToolCall(opening)
	s.nameless--
}

// find returns the call that the fragment continues, or nil if it starts one.
func (s *calls) find(f *fragment) *call {
	c := s.latest
	if f.hasIndex {
		c = s.byIndex[f.index]
	}
	switch {
	case c == nil && f.name != "":
		return nil
	case c == nil:
		return s.byID[f.id]
	case f.id != "" && c.id != "" && f.id != c.id:
		if known := s.byID[f.id]; known != nil || f.name != "" || !f.hasIndex {
			return known
		}
	case f.name != "" && c.block != nil && (f.name != c.name || c.endsBefore(f.arguments.Text)):
		return nil
	}
	return c
}

// endsBefore reports whether next starts a second object after whole arguments.
func (c *call) endsBefore(next string) bool {
	n := len(c.arguments)
	return strings.HasPrefix(next, "{") && n > 0 && c.arguments[n-1] == '}' && json.Valid(c.arguments)
}

// noneOrUnfinished is false if the answer ends in calls that are all whole.
func (s *calls) noneOrUnfinished() bool {
	return len(s.all) == 0 || s.nameless > 0 || slices.ContainsFunc(s.all, func(c *call) bool { return !json.Valid(c.arguments) })
}
