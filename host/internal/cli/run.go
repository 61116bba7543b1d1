package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/llm"
)

type runFlags struct {
	question
	// session is nil for a call outside any conversation.
	session *string
	json    bool
	timeout time.Duration
}

// view shows one call to one kind of consumer.
type view interface {
	event(host.Event) error
	flush() error
	// end shows how the call ended, with an answer or a failure.
	end(host.Result) error
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	var session string
	cmd := &cobra.Command{
		Use:   "run [PROMPT]",
		Short: "Ask a model once",
		Long: fmt.Sprintf(`Ask a model once, with retries. Piped stdin, up to %d MiB, is added to the prompt.

A terminal shows the answer as it comes. A pipe gets only the text of the attempt
that succeeded. Exit status: 0 answered, 1 the call failed, 2 wrong usage or
configuration, 130 interrupted.`, maxInput>>20),
		Example: `  llmhost run "Why is the sky blue?"
  git diff | llmhost run -m deepseek "Review this"
  llmhost run --session plans "And after that?"
  llmhost run --json --request request.json`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.words = args; cmd.Flags().Changed("session") {
				f.session = &session
			}
			return a.run(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.model, "model", "m", "", "`route/model`, an alias, or a route alone for its default model")
	flags.StringVar(&f.system, "system", "", "a system message, as `text`")
	flags.StringVar(&f.requestFile, "request", "", "a `file` with a whole request as JSON, or - for stdin")
	flags.StringVar(&session, "session", "", "the `name` of a conversation to start or continue")
	flags.BoolVar(&f.json, "json", false, "print one event a line, and the result last")
	flags.DurationVar(&f.timeout, "timeout", 0, "give up after this long, retries included, such as 90s")
	completeBy(cmd, "model", a.completeModel)
	completeBy(cmd, "session", a.completeSession)
	return cmd
}

func (a *app) run(signalled context.Context, f runFlags) error {
	if f.timeout < 0 {
		return errors.New("--timeout cannot be negative")
	}
	ctx := signalled
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("the --timeout of %v is over", f.timeout))
		defer cancel()
	}
	var v view = &textView{console: a.console, stdout: a.stdout, live: a.console.Live()}
	if f.json {
		v = newJSONView(a.stdout)
	}
	return a.withHost(func(h *host.Host) error {
		result, err := a.ask(ctx, h, f, v)
		if err != nil {
			return err
		}
		err = v.end(result)
		switch {
		case result.Finish.Failure == nil, err != nil && !terminal.ReaderGone(err):
			return err
		case signalled.Err() != nil:
			return exitInterrupted
		default:
			return exitFailed
		}
	})
}

// ask leaves a failure in the result. An error means that there is no result.
func (a *app) ask(ctx context.Context, h *host.Host, f runFlags, v view) (result host.Result, err error) {
	req, err := a.request(ctx, f.question)
	if err == nil {
		result, err = callOrTurn(ctx, h, f.session, req, host.CallOptions{Source: "run", OnEvent: v.event, OnIdle: v.flush})
	}
	if err != nil && result.Finish.Failure == nil {
		if !errors.Is(err, ctx.Err()) {
			return result, err
		}
		aborted := llm.Failf(llm.CodeAborted, "the call was cancelled: %v", context.Cause(ctx))
		result.Finish = *llm.Failed(aborted.WithOrigin(llm.OriginHost))
	}
	return result, nil
}

func callOrTurn(ctx context.Context, h *host.Host, name *string, req *llm.Request, options host.CallOptions) (host.Result, error) {
	if name == nil {
		return h.Call(ctx, req, options)
	}
	session, err := h.OpenSession(ctx, *name)
	if err != nil {
		return host.Result{}, err
	}
	defer session.Close()
	return takeTurn(ctx, session, req, options)
}
