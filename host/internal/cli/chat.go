package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/llm"
)

// chat is one sitting at a conversation.
type chat struct {
	*app
	name, model, system string
	// interactive says that a person types the messages.
	interactive bool

	host    *host.Host
	session *host.Session
	// failed says that a message got no answer, and stopped that the user stopped the last one.
	failed, stopped bool
}

func (a *app) chatCommand() *cobra.Command {
	c := &chat{app: a}
	cmd := &cobra.Command{
		Use:   "chat",
		Short: "Talk with a model, in a conversation that is kept",
		Long:  "Talk with a model, in a conversation that is kept. Piped stdin gives one message a line.\n\n" + chatHelp,
		Example: `  llmhost chat -m deepseek
  llmhost chat --session plans`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !utf8.ValidString(c.system) {
				return errors.New("--system is not UTF-8 text")
			}
			if !cmd.Flags().Changed("session") {
				c.name = time.Now().Format("chat-0102-") + strings.ToLower(rand.Text()[:6])
			}
			c.interactive = terminal.IsTerminal(a.stdin)
			return a.withHost(func(h *host.Host) error { return c.run(cmd.Context(), h) })
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.model, "model", "m", "", "`route/model`, an alias, or a route alone (default: the conversation's last)")
	flags.StringVar(&c.system, "system", "", "the conversation's system prompt, as `text`")
	flags.StringVar(&c.name, "session", "", "the `name` of the conversation to start or resume (default: a new one)")
	completeBy(cmd, "model", a.completeModel)
	completeBy(cmd, "session", a.completeSession)
	return cmd
}

func (c *chat) run(ctx context.Context, h *host.Host) (err error) {
	c.host = h
	if c.session, err = h.OpenSession(ctx, c.name); err != nil {
		return err
	}
	defer c.session.Close()
	history, lastModel := c.session.History()
	c.model = cmp.Or(c.model, lastModel)
	_, model, err := c.resolve(ctx, c.model)
	if err != nil {
		return err
	}
	if c.interactive {
		c.welcome(model, history)
	}
	defer c.farewell()

	read := c.lineReader()
	if editor := c.console.Editor(c.stdin, chatPrompt); editor != nil {
		defer editor.Close()
		remember(editor, history)
		read = editor.Read
	}
	return c.loop(ctx, read)
}

func (c *chat) loop(ctx context.Context, read func(context.Context) (string, error)) error {
	for ctx.Err() == nil {
		line, err := read(ctx)
		switch {
		case err == nil:
			err = c.handle(ctx, line)
		case errors.Is(err, io.EOF):
			err = errLeave
		case !errors.Is(err, terminal.ErrTooLong):
			return err
		}
		_, cannotShow := errors.AsType[outputError](err)
		switch {
		case err == nil:
		case errors.Is(err, errLeave):
			if c.failed && !c.interactive {
				return exitFailed
			}
			return nil
		case cannotShow || !c.interactive:
			return err // Nobody is there to mend it, and the lines that follow would build on it.
		default:
			c.console.Say(terminal.Bad, "llmhost: "+err.Error())
		}
	}
	return exitInterrupted
}

// handle acts on one line, during which Ctrl-C stops only that.
func (c *chat) handle(ctx context.Context, line string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c.onInterrupt.Store(&stop)
	if !c.interactive { // On a keyboard it stays, so that a second, late Ctrl-C does no harm.
		defer c.onInterrupt.Store(nil)
	}
	switch {
	case strings.TrimSpace(line) == "":
		return nil
	case !utf8.ValidString(line):
		return errors.New("the message is not UTF-8 text")
	case len(line) > maxInput:
		return fmt.Errorf("the message is over the limit of %d MiB", maxInput>>20)
	case isCommand(line):
		return c.command(ctx, strings.Fields(line))
	default:
		return c.send(ctx, line)
	}
}

func (c *chat) send(ctx context.Context, message string) error {
	request := &llm.Request{Model: c.model}
	if c.system != "" {
		request.Messages = append(request.Messages, llm.System(c.system))
	}
	request.Messages = append(request.Messages, llm.User(message))
	v := &textView{console: c.console, stdout: c.stdout, live: c.console.Live(), endLine: true}
	result, err := takeTurn(ctx, c.session, request, host.CallOptions{Source: "chat", OnEvent: v.event})
	c.console.Keep()
	if err != nil && result.Finish.Failure == nil {
		return err
	}
	c.failed = c.failed || err != nil
	stoppedBefore := c.stopped
	if c.stopped = result.Finish.Reason == llm.FinishAborted && ctx.Err() != nil; c.stopped {
		c.console.Say(terminal.Dim, "Stopped. The unfinished answer is not part of the conversation.")
		if stoppedBefore && !c.interactive {
			return exitInterrupted // Or there would be no way out of a long file.
		}
	} else if err := v.end(result); err != nil {
		return err
	}
	if c.interactive {
		c.console.Say(terminal.Plain, "")
	}
	return nil
}

// takeTurn is Send, with an error that tells a whole answer that was not stored from one that never came.
func takeTurn(ctx context.Context, session *host.Session, request *llm.Request, options host.CallOptions) (host.Result, error) {
	result, err := session.Send(ctx, request, host.TurnOptions{CallOptions: options})
	if err != nil && result.Finish.Reason != "" && result.Finish.Failure == nil {
		err = fmt.Errorf("the model answered, but the answer could not be stored: %w", err)
	}
	return result, err
}
