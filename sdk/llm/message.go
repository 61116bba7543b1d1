package llm

import "strings"

// Message is one turn of a conversation.
type Message struct {
	Role   Role    `json:"role"`
	Blocks []Block `json:"content"`
	Extra  *Extra  `json:"extra,omitempty"`
}

// Role says who speaks.
type Role string

// The roles.
const (
	RoleSystem    Role = "system" // may stand anywhere in a conversation
	RoleUser      Role = "user"   // also carries tool results
	RoleAssistant Role = "assistant"
)

// System returns a system message of plain text.
func System(text string) Message { return Message{Role: RoleSystem, Blocks: []Block{Text(text)}} }

// User returns a user message of plain text.
func User(text string) Message { return Message{Role: RoleUser, Blocks: []Block{Text(text)}} }

// Assistant returns an assistant message of plain text.
func Assistant(text string) Message { return Message{Role: RoleAssistant, Blocks: []Block{Text(text)}} }

// Text joins the message's text blocks.
func (m Message) Text() string { return joinBlocks(m.Blocks, BlockText) }

// Reasoning joins the message's reasoning blocks.
func (m Message) Reasoning() string { return joinBlocks(m.Blocks, BlockReasoning) }

// ToolCalls returns the message's tool calls, in order.
func (m Message) ToolCalls() []ToolCall {
	var calls []ToolCall
	for _, b := range m.Blocks {
		if b.Kind == BlockToolCall {
			calls = append(calls, *b.ToolCall)
		}
	}
	return calls
}

func joinBlocks(blocks []Block, kind BlockKind) string {
	texts := make([]string, 0, 4)
	for i := range blocks {
		if blocks[i].Kind == kind {
			texts = append(texts, blocks[i].Text)
		}
	}
	return strings.Join(texts, "")
}

// Block is one part of a message. Kind says which field holds its content.
type Block struct {
	Kind       BlockKind   `json:"type"`
	Text       string      `json:"text,omitempty"`
	Media      *Media      `json:"media,omitempty"`
	ToolCall   *ToolCall   `json:"toolCall,omitempty"`
	ToolResult *ToolResult `json:"toolResult,omitempty"`
	// Cache asks the provider to cache the prompt up to and including this block.
	Cache  CacheHint `json:"cache,omitempty"`
	Replay *Replay   `json:"replay,omitempty"`
	// Extra is an opaque block's content, or another block's unmodelled fields.
	Extra *Extra `json:"extra,omitempty"`
}

// BlockKind says what a block holds.
type BlockKind string

// The kinds of block, with the field of [Block] that each fills.
const (
	BlockText       BlockKind = "text"        // Text
	BlockReasoning  BlockKind = "reasoning"   // Text
	BlockImage      BlockKind = "image"       // Media
	BlockDocument   BlockKind = "document"    // Media
	BlockToolCall   BlockKind = "tool-call"   // ToolCall
	BlockToolResult BlockKind = "tool-result" // ToolResult
	BlockOpaque     BlockKind = "opaque"      // Extra
)

// Text returns a text block.
func Text(text string) Block { return Block{Kind: BlockText, Text: text} }

// Media is an image or a document: either Data or a URL.
type Media struct {
	// Type is a media type such as "image/png". A URL may go without one.
	Type string `json:"type,omitempty"`
	Data []byte `json:"data,omitempty"`
	URL  string `json:"url,omitempty"`
	// Name is a document's file name or title.
	Name string `json:"name,omitempty"`
}

// ToolCall is the model's wish to have a tool run.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the model's own text, never repaired: JSON, unless FreeForm is set.
	Arguments string `json:"arguments"`
	FreeForm  bool   `json:"freeForm,omitempty"`
}

// ToolResult answers a [ToolCall] with text, images and documents.
type ToolResult struct {
	CallID  string  `json:"callId"`
	Blocks  []Block `json:"content"`
	IsError bool    `json:"isError,omitempty"`
}

// Text joins the result's text blocks.
func (r ToolResult) Text() string { return joinBlocks(r.Blocks, BlockText) }

// CacheHint says how long a provider should keep a prompt's prefix.
type CacheHint string

// The cache hints.
const (
	CacheShort CacheHint = "short" // minutes
	CacheLong  CacheHint = "long"  // an hour or more
)
