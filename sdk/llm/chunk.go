package llm

// Chunk is one step of an answer. [Grammar] says in which order chunks may come.
type Chunk struct {
	Kind ChunkKind
	// Index names the block that a start, a delta or an end belongs to.
	Index int
	// Text is a delta's piece of text, reasoning or tool arguments.
	Text string
	// Block is set on a start: Kind, and for a tool call its ID, Name and FreeForm.
	// On an end it may be set, with Replay and Extra.
	Block  *Block
	Usage  *Usage
	Finish *Finish
	Info   *ResponseInfo
}

// ChunkKind says what a chunk does. Skip the kinds that you do not know.
type ChunkKind string

// The kinds of chunk.
const (
	ChunkBlockStart     ChunkKind = "block-start"
	ChunkTextDelta      ChunkKind = "text-delta"
	ChunkReasoningDelta ChunkKind = "reasoning-delta"
	ChunkToolCallDelta  ChunkKind = "tool-call-delta"
	ChunkBlockEnd       ChunkKind = "block-end"
	ChunkUsage          ChunkKind = "usage"
	ChunkFinish         ChunkKind = "finish"
	ChunkResponseInfo   ChunkKind = "response-info"
)

// IsOutput reports whether the chunk is a non-empty delta. After one, output has begun.
func (c Chunk) IsOutput() bool { return c.Text != "" }

// Delta returns the kind of chunk that extends a block of this kind, or "" if none does.
func (k BlockKind) Delta() ChunkKind {
	switch k {
	case BlockText:
		return ChunkTextDelta
	case BlockReasoning:
		return ChunkReasoningDelta
	case BlockToolCall:
		return ChunkToolCallDelta
	default:
		return ""
	}
}

// ResponseInfo is what the provider's response headers said.
type ResponseInfo struct {
	RequestID string
	// Extra holds the headers that a client of the same wire should get.
	Extra *Extra
}

// Usage counts tokens. The first three counts are disjoint and add up to the prompt.
type Usage struct {
	InputTokens      int `json:"inputTokens"`
	CacheReadTokens  int `json:"cacheReadTokens,omitempty"`
	CacheWriteTokens int `json:"cacheWriteTokens,omitempty"`
	OutputTokens     int `json:"outputTokens"`
	// ReasoningTokens is a part of OutputTokens.
	ReasoningTokens int `json:"reasoningTokens,omitempty"`
}

// PromptTokens is the size of the whole prompt, cached or not.
func (u Usage) PromptTokens() int { return u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens }

// Plus adds two counts up.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		u.InputTokens + v.InputTokens, u.CacheReadTokens + v.CacheReadTokens, u.CacheWriteTokens + v.CacheWriteTokens,
		u.OutputTokens + v.OutputTokens, u.ReasoningTokens + v.ReasoningTokens,
	}
}

// Finish ends an attempt.
type Finish struct {
	Reason FinishReason
	// Failure is set when Reason is [FinishError] or [FinishAborted], and only then.
	Failure *Failure
	// ProviderReason is the provider's own word, such as "pause_turn". Extra names its wire.
	ProviderReason string
	// StopSequence is the stop sequence that matched, if the provider says.
	StopSequence string
	// Replays is state that became known only after its block had ended.
	Replays []BlockReplay
	// Extra holds the response's unmodelled fields.
	Extra *Extra
}

// BlockReplay attaches state to the block with this index.
type BlockReplay struct {
	Index  int
	Replay Replay
}

// FinishReason says why an attempt ended.
type FinishReason string

// The finish reasons. The first three end a whole answer.
const (
	FinishStop      FinishReason = "stop"
	FinishToolCalls FinishReason = "tool-calls"
	FinishMaxTokens FinishReason = "max-tokens"
	FinishError     FinishReason = "error"
	FinishAborted   FinishReason = "aborted"
)

// Failed returns the finish of an attempt that ended in f.
func Failed(f *Failure) *Finish {
	if f.Code() == CodeAborted {
		return &Finish{Reason: FinishAborted, Failure: f}
	}
	return &Finish{Reason: FinishError, Failure: f}
}
