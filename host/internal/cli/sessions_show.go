package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/llm"
)

// showEntry prints a heading, and what was said indented below it, where it cannot pass for a heading.
func showEntry(w io.Writer, e conversation.Entry) error {
	var heading, body string
	switch {
	case e.Message != nil:
		heading, body = cmp.Or(e.Model, string(e.Message.Role)), describeBlocks(e.Message.Blocks)
	case e.Type == conversation.AttemptFailed && e.Failure != nil:
		heading, body = e.Model+" failed", e.Failure.Error()
	case e.Type == conversation.Compacted:
		heading, body = "compaction", "The history was shortened to fit the model's window. The messages above are the originals."
	case e.Type == conversation.InputWithdrawn:
		heading, body = "withdrawal", "The refused input above is no longer sent to the model."
	default:
		return nil
	}
	body = strings.ReplaceAll(strings.TrimRight(terminal.Clean(body), "\n"), "\n", "\n  ")
	_, err := fmt.Fprintf(w, "%s  %s\n  %s\n\n", e.At.Local().Format(toTheMinute), terminal.Line(heading), body)
	return wrote(err)
}

func describeBlocks(blocks []llm.Block) string {
	var lines []string
	for _, b := range blocks {
		switch {
		case b.Kind == llm.BlockText:
			lines = append(lines, b.Text)
		case b.ToolCall != nil:
			lines = append(lines, fmt.Sprintf("[tool call] %s %s", b.ToolCall.Name, b.ToolCall.Arguments))
		case b.ToolResult != nil && b.ToolResult.IsError:
			lines = append(lines, "[tool error] "+describeBlocks(b.ToolResult.Blocks))
		case b.ToolResult != nil:
			lines = append(lines, "[tool result] "+describeBlocks(b.ToolResult.Blocks))
		default:
			lines = append(lines, fmt.Sprintf("[%s]", b.Kind))
		}
	}
	return strings.Join(lines, "\n")
}
