package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	chatPrompt = "> "
	// A resumed chat shows recapMessages, each cut to recapWidth columns.
	recapMessages = 6
	recapWidth    = 300
	// rememberedMessages is the size of the line editor's history.
	rememberedMessages = 100
)

func (c *chat) welcome(model string, history []llm.Message) {
	c.console.Say(terminal.Dim, terminal.Line(fmt.Sprintf("Conversation %s, with %s. /help for help, Ctrl-D to leave.", c.name, model))+"\n")
	said := slices.DeleteFunc(slices.Clone(history), func(m llm.Message) bool { return m.Role == llm.RoleSystem || m.Text() == "" })
	if earlier := len(said) - recapMessages; earlier > 0 {
		c.console.Say(terminal.Dim, fmt.Sprintf("(%s: llmhost sessions show %s)\n", count(earlier, "earlier message"), shellWord(c.name)))
		said = said[earlier:]
	}
	for _, m := range said {
		if text := runewidth.Truncate(terminal.Line(m.Text()), recapWidth, "…"); m.Role == llm.RoleUser {
			c.console.Say(terminal.Dim, chatPrompt+text)
		} else {
			c.console.Say(terminal.Dim, text+"\n")
		}
	}
}

// farewell is silent if nothing was said, since nothing is stored then.
func (c *chat) farewell() {
	if history, _ := c.session.History(); len(history) > 0 {
		c.console.Say(terminal.Dim, "To resume: llmhost chat --session "+shellWord(c.name))
	}
}

// remember puts the user's latest messages under the Up key.
func remember(editor *terminal.Editor, history []llm.Message) {
	asked := slices.DeleteFunc(slices.Clone(history), func(m llm.Message) bool { return m.Role != llm.RoleUser || m.Text() == "" })
	for _, m := range asked[max(0, len(asked)-rememberedMessages):] {
		editor.Remember(m.Text())
	}
}

// lineReader serves a pipe, or a terminal that cannot move its cursor.
func (c *chat) lineReader() func(context.Context) (string, error) {
	var source io.Reader = c.stdin
	if !c.interactive {
		source = transform.NewReader(source, encoding.BOMOverride(transform.Nop))
	}
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, maxInput+len("\r\n"))
	return func(ctx context.Context) (string, error) {
		if c.interactive {
			fmt.Fprint(c.console, chatPrompt)
		}
		scanned := make(chan bool, 1)
		go func() { scanned <- lines.Scan() }() // A read cannot be cancelled.
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case more := <-scanned:
			if more {
				return lines.Text(), nil
			}
		}
		if err := lines.Err(); err != nil {
			return "", fmt.Errorf("stdin, whose lines may hold %d MiB: %w", maxInput>>20, err)
		}
		return "", io.EOF
	}
}

// shellWord quotes a name, if need be, for a command that the user may paste.
func shellWord(name string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./", r)
	}
	if !strings.ContainsFunc(name, special) {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}
