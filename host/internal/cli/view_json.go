package cli

import (
	"bufio"
	"io"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

// jsonView prints one event a line. The names in these types are public.
type jsonView struct{ out *bufio.Writer }

type chunkLine struct {
	Type           llm.ChunkKind    `json:"type"`
	Index          *int             `json:"index,omitempty"`
	Text           *string          `json:"text,omitempty"`
	Block          *llm.Block       `json:"block,omitempty"`
	Usage          *llm.Usage       `json:"usage,omitempty"`
	Reason         llm.FinishReason `json:"reason,omitempty"`
	ProviderReason string           `json:"providerReason,omitempty"`
	StopSequence   string           `json:"stopSequence,omitempty"`
	Failure        *llm.Failure     `json:"failure,omitempty"`
}

type retryLine struct {
	Type       string       `json:"type"`
	Provider   string       `json:"provider"`
	Model      string       `json:"model"`
	To         string       `json:"to,omitempty"`
	Retry      int          `json:"retry"`
	MaxRetries int          `json:"maxRetries,omitempty"`
	DelayMs    int64        `json:"delayMs"`
	PolicyKey  string       `json:"policyKey"`
	Failure    *llm.Failure `json:"failure"`
}

type accountSwitchLine struct {
	Type     string       `json:"type"`
	Provider string       `json:"provider"`
	Model    string       `json:"model"`
	From     string       `json:"from"`
	To       string       `json:"to"`
	Failure  *llm.Failure `json:"failure"`
}

type compactionLine struct {
	Type     string       `json:"type"`
	Provider string       `json:"provider"`
	Model    string       `json:"model"`
	Failure  *llm.Failure `json:"failure"`
}

type resultLine struct {
	Type     string           `json:"type"`
	Finish   llm.FinishReason `json:"finish"`
	Attempts int              `json:"attempts"`
	Provider string           `json:"provider,omitempty"`
	Model    string           `json:"model,omitempty"`
	Failure  *llm.Failure     `json:"failure,omitempty"`
	*answerFields
}

type answerFields struct {
	Text      string         `json:"text"`
	Reasoning string         `json:"reasoning"`
	ToolCalls []llm.ToolCall `json:"toolCalls"`
	Usage     *llm.Usage     `json:"usage,omitempty"`
}

func newJSONView(w io.Writer) *jsonView { return &jsonView{bufio.NewWriterSize(w, 64<<10)} }

func (v *jsonView) event(e host.Event) error {
	if r := e.Retry; r != nil {
		switch r.Kind {
		case host.RetryAccount:
			return printJSON(v.out, accountSwitchLine{"account-switch", r.Route, r.Model, r.From, r.To, r.Failure})
		case host.RetryCompact:
			return printJSON(v.out, compactionLine{"compaction", r.Route, r.Model, r.Failure})
		default:
			return printJSON(v.out, retryLine{"retry", r.Route, r.Model, r.To, r.Number, r.Max, r.Delay.Milliseconds(), r.PolicyKey, r.Failure})
		}
	}
	c := e.Chunk
	line := chunkLine{Type: c.Kind}
	switch c.Kind {
	case llm.ChunkBlockStart, llm.ChunkBlockEnd:
		line.Index, line.Block = &c.Index, c.Block
	case llm.ChunkTextDelta, llm.ChunkReasoningDelta, llm.ChunkToolCallDelta:
		line.Index, line.Text = &c.Index, &c.Text
	case llm.ChunkUsage:
		line.Usage = c.Usage
	case llm.ChunkFinish:
		f := c.Finish
		line.Reason, line.ProviderReason, line.StopSequence, line.Failure = f.Reason, f.ProviderReason, f.StopSequence, f.Failure
	default:
		return nil
	}
	return printJSON(v.out, line)
}

func (v *jsonView) flush() error { return wrote(v.out.Flush()) }

func (v *jsonView) end(result host.Result) error {
	last := lastAttempt(result)
	line := resultLine{
		Type: "result", Finish: result.Finish.Reason, Attempts: len(result.Attempts),
		Provider: last.Route, Model: last.Model, Failure: result.Finish.Failure,
	}
	if m := result.Message; line.Failure == nil {
		line.answerFields = &answerFields{m.Text(), m.Reasoning(), orEmpty(m.ToolCalls()), result.Usage}
	}
	if err := printJSON(v.out, line); err != nil {
		return err
	}
	return v.flush()
}

// lastAttempt is zero if the call ended before its first.
func lastAttempt(result host.Result) host.Attempt {
	if len(result.Attempts) == 0 {
		return host.Attempt{}
	}
	return result.Attempts[len(result.Attempts)-1]
}
