package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/llm"
)

func (a *app) loginCommand() *cobra.Command {
	var withKey bool
	cmd := &cobra.Command{
		Use:   "login ROUTE",
		Short: "Add an account to a route, by signing in or with a key",
		Long: "Sign in with the route's provider, and store the account. If the route has no sign-in, or with\n" +
			"--key, store a key instead: it is asked for without echo, or read from piped stdin.",
		Example:           "  llmhost login codebuddy\n  llmhost login deepseek < key.txt",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRoute,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withHost(func(h *host.Host) error { return a.login(cmd.Context(), h, args[0], withKey) })
		},
	}
	cmd.Flags().BoolVar(&withKey, "key", false, "store a key, even if the route has a sign-in")
	return cmd
}

func (a *app) login(ctx context.Context, h *host.Host, route string, withKey bool) (err error) {
	var account host.AccountInfo
	if !withKey {
		account, err = a.signIn(ctx, h, route)
	}
	if withKey || errors.Is(err, host.ErrNoLogin) {
		account, err = a.saveKey(ctx, h, route)
	}
	failure, failed := errors.AsType[*llm.Failure](err)
	switch {
	case err == nil:
		return a.printLine(terminal.Line(fmt.Sprintf("Saved the account %s for %s", account.ID, route)))
	case errors.Is(err, terminal.ErrInterrupted):
		return exitInterrupted
	case !failed, ctx.Err() != nil, failure.Code() == llm.CodeNoAdapter, failure.Code() == llm.CodeInvalidCredential:
		return err
	}
	a.console.Say(terminal.Bad, "llmhost: "+err.Error())
	return exitFailed
}

func (a *app) signIn(ctx context.Context, h *host.Host, route string) (host.AccountInfo, error) {
	stop := func() {}
	defer func() { stop() }()
	return h.Login(ctx, route, func(prompt llm.LoginPrompt) {
		stop()
		if prompt.Message != "" {
			a.console.Say(terminal.Plain, prompt.Message)
		}
		if prompt.URL != "" {
			a.console.Say(terminal.Bold, "  "+terminal.Line(prompt.URL))
		}
		stop = a.console.Spin("Waiting for the sign-in. Ctrl-C gives up.")
	})
}

func (a *app) saveKey(ctx context.Context, h *host.Host, route string) (host.AccountInfo, error) {
	key, err := a.readKey(ctx, route)
	if err != nil {
		return host.AccountInfo{}, err
	}
	if key = strings.TrimSpace(key); key == "" {
		return host.AccountInfo{}, errors.New("no key was given")
	}
	return h.SaveKey(ctx, route, key)
}

func (a *app) readKey(ctx context.Context, route string) (string, error) {
	if terminal.IsTerminal(a.stdin) {
		return a.console.Secret(ctx, a.stdin, "Key for "+route+" (not shown): ")
	}
	key, err := awaitInput(ctx, a.console, func() ([]byte, error) { return readText(a.stdin) })
	if err != nil {
		return "", fmt.Errorf("stdin: %w", err)
	}
	return string(key), nil
}
