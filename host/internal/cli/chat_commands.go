package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/llm"
)

const chatHelp = `  /model [NAME]  show the model, or go on with another
  /help          show this
  /exit, Ctrl-D  leave; the conversation is kept
  Ctrl-C         stop the answer, or clear the line
  Up, Down       earlier messages

A paste is one message, however many lines it has. To send a line that looks
like a command, start it with a space.`

// errLeave ends a chat in the ordinary way.
var errLeave = errors.New("the user left")

// isCommand leaves paths such as /etc/hosts, and pasted lines, to the model.
func isCommand(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	name, slash := strings.CutPrefix(word, "/")
	return slash && !strings.Contains(strings.TrimSpace(line), "\n") &&
		!strings.ContainsFunc(strings.TrimSpace(name), func(r rune) bool { return !unicode.IsLetter(r) })
}

func (c *chat) command(ctx context.Context, words []string) error {
	switch words[0] {
	case "/exit", "/quit":
		return errLeave
	case "/help":
		c.console.Say(terminal.Plain, chatHelp)
		return nil
	case "/model":
		if len(words) == 1 {
			return c.showModel(ctx)
		}
		return c.switchModel(ctx, strings.Join(words[1:], " "))
	default:
		return fmt.Errorf("there is no command %s; /help lists them", words[0])
	}
}

func (c *chat) showModel(ctx context.Context) error {
	_, model, err := c.resolve(ctx, c.model)
	if err != nil {
		return err
	}
	c.console.Say(terminal.Plain, terminal.Line("The model is "+model+". "+c.choices(ctx)))
	return nil
}

func (c *chat) switchModel(ctx context.Context, name string) error {
	route, model, err := c.resolve(ctx, name)
	if err != nil {
		return err
	}
	c.model = name
	c.console.Say(terminal.Good, terminal.Line("Now talking to "+model+"."))
	if !slices.Contains(liveRoutes(c.host.Routes(ctx)), route) {
		c.console.Say(terminal.Warn, terminal.Line("The route "+route+" is not live. `llmhost plugins` shows what it needs."))
	}
	return nil
}

// resolve finds the route and the "route/model" that a name leads to first. A model that
// its route does not list is accepted, because catalogues are incomplete.
func (c *chat) resolve(ctx context.Context, name string) (route, model string, err error) {
	prepared, err := c.host.Prepare(ctx, &llm.Request{Model: name})
	if err != nil {
		return "", "", err
	}
	defer prepared.Close()
	if err := ctx.Err(); err != nil {
		return "", "", err
	}
	if _, served := prepared.Policy(); !served {
		return "", "", fmt.Errorf("no plugin serves the model %q. %s", name, c.choices(ctx))
	}
	return prepared.Route(), prepared.Route() + "/" + prepared.Model().ID, nil
}

func (c *chat) choices(ctx context.Context) string {
	names := append(liveRoutes(c.host.Routes(ctx)), plainAliases(c.host)...)
	if len(names) == 0 {
		return "No route is live; see `llmhost doctor`."
	}
	return "Live routes and aliases: " + join(names)
}
