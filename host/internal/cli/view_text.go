package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/llm"
)

// textView shows a call to a person. Unless it is live, stdout gets only the
// text of the attempt that succeeded, byte for byte.
type textView struct {
	console *terminal.Console
	stdout  io.Writer
	live    bool
	// endLine parts one answer from the next in a pipe.
	endLine bool
}

func (v *textView) event(e host.Event) error {
	switch c := e.Chunk; {
	case e.Retry != nil:
		v.retry(e.Retry)
	case !v.live:
	case c.Kind == llm.ChunkTextDelta:
		return wrote(v.console.Text(c.Text))
	case c.Kind == llm.ChunkReasoningDelta:
		v.console.Reasoning(c.Text)
	case c.Kind == llm.ChunkFinish && c.Finish.Reason == llm.FinishError:
		v.console.Discard()
	}
	return nil
}

func (v *textView) retry(r *host.Retry) {
	switch r.Kind {
	case host.RetryAccount:
		v.console.Say(terminal.Warn, terminal.Line(fmt.Sprintf("Switching from account %s to %s after %v", r.From, r.To, r.Failure)))
	case host.RetryTarget:
		v.console.Say(terminal.Warn, terminal.Line(fmt.Sprintf("Falling back from %s to %s after %v", r.From, r.To, r.Failure)))
	case host.RetryCompact:
		v.console.Say(terminal.Warn, terminal.Line(fmt.Sprintf("Shortened the conversation's history after %v", r.Failure)))
	default:
		v.countdown(r)
	}
}

func (v *textView) countdown(r *host.Retry) {
	v.console.Say(terminal.Warn, terminal.Line(r.Failure.Error()))
	label := fmt.Sprintf("Retry %d", r.Number)
	if r.Max > 0 {
		label += fmt.Sprintf(" of %d", r.Max)
	}
	v.console.Countdown(label, r.Delay)
}

func (v *textView) flush() error { return nil }

func (v *textView) end(result host.Result) error {
	v.console.Keep() // What is left is a whole answer, or one that the user chose to stop.
	if result.Finish.Failure != nil {
		v.failure(result)
		return nil //nolint:nilerr // The failure is shown. An error here is one of writing.
	}
	if !v.live {
		text := result.Message.Text()
		if v.endLine && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		if _, err := io.WriteString(v.stdout, text); err != nil {
			return wrote(err)
		}
	}
	for _, call := range result.Message.ToolCalls() {
		v.console.Say(terminal.Bold, fmt.Sprintf("Tool call: %s %s", call.Name, call.Arguments))
	}
	if result.Finish.Reason == llm.FinishMaxTokens {
		v.console.Say(terminal.Warn, "The answer stopped at the token limit.")
	}
	return nil
}

func (v *textView) failure(result host.Result) {
	f, last := result.Finish.Failure, lastAttempt(result)
	v.console.Say(terminal.Bad, f.Error())
	if f.Code() == llm.CodeAborted {
		return
	}
	facts := []string{last.Route + "/" + last.Model, count(len(result.Attempts), "attempt")}
	if f.Status() != 0 {
		facts = append(facts, fmt.Sprintf("HTTP %d", f.Status()))
	}
	if f.RequestID() != "" {
		facts = append(facts, "request "+f.RequestID())
	}
	v.console.Say(terminal.Dim, terminal.Line(strings.Join(facts, ", ")))
	v.console.Say(terminal.Plain, advice(f, last))
}
