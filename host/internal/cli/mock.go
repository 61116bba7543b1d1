package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// mockAdapter is the shipped plugin that speaks the mock provider's wire.
const mockAdapter = "llm-deepseek"

type mockFlags struct {
	port   uint16
	faults []string
	rate   float64
	seed   uint64
	quiet  bool
	answer mock.Reply
}

func (a *app) mockCommand() *cobra.Command {
	var f mockFlags
	cmd := &cobra.Command{
		Use:   "mock",
		Short: "Serve a provider that fails on demand",
		Long: "Serve all four wire APIs on loopback, with faults from a script or at random.\n\nFaults: ok, " +
			strings.Replace(join(mock.Faults()), " 400", "\n400", 1) + ".",
		Example: "  llmhost mock --faults cut,429,ok\n  llmhost mock --rate 0.3 --seed 7",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serveMock(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.Uint16Var(&f.port, "port", 0, "the port on 127.0.0.1 (default: a free one)")
	flags.StringSliceVar(&f.faults, "faults", nil, "one of these `names` for each request in turn, the last for ever; with --rate, those to draw from")
	flags.Float64Var(&f.rate, "rate", 0, "the share of requests that fail at random, from 0 to 1")
	flags.Uint64Var(&f.seed, "seed", 1, "decides which requests fail under --rate, and how")
	flags.StringVar(&f.answer.Text, "text", "This answer comes from the mock provider, and it is whole.", "the answer")
	flags.StringVar(&f.answer.Reasoning, "reasoning", "", "the reasoning before the answer")
	flags.DurationVar(&f.answer.Gap, "gap", 30*time.Millisecond, "the pause between words")
	flags.DurationVar(&f.answer.RetryAfter, "retry-after", 0, "the delay that an error status asks for")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "do not list the requests")
	completeWith(cmd, "faults", append(strings.Split(join(mock.Faults()), ", "), mock.None.String())...)
	return cmd
}

func (f mockFlags) script() (mock.Script, error) {
	var faults []mock.Fault
	var replies []mock.Reply
	for _, name := range f.faults {
		fault, err := mock.ParseFault(strings.TrimSpace(name))
		if err != nil {
			return nil, fmt.Errorf("--faults: %w", err)
		}
		faults, replies = append(faults, fault), append(replies, f.answer.Spoil(fault))
	}
	switch {
	case !(f.rate >= 0 && f.rate <= 1):
		return nil, errors.New("--rate must be between 0 and 1")
	case f.answer.Gap < 0 || f.answer.RetryAfter < 0:
		return nil, errors.New("--gap and --retry-after cannot be negative")
	case f.rate == 0 && len(replies) > 0:
		return mock.Sequence(replies...), nil
	}
	return mock.Random(f.seed, f.rate, mock.Sequence(f.answer), faults...), nil
}

func (a *app) serveMock(ctx context.Context, f mockFlags) error {
	script, err := f.script()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", f.port))
	if err != nil {
		return err
	}
	defer listener.Close()
	url := "http://" + listener.Addr().String()
	if _, err := fmt.Fprintf(a.stdout, "# The mock provider listens on %s\n%s", url, mockConfig(url)); err != nil {
		return wrote(err)
	}
	if !f.quiet {
		script = a.listing(script)
	}
	server := &http.Server{Handler: mock.New(script), ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func (a *app) listing(script mock.Script) mock.Script {
	return func(r mock.Request) mock.Reply {
		reply := script(r)
		a.console.Say(terminal.Dim, fmt.Sprintf("request %d: %v", r.Number, reply.Fault))
		return reply
	}
}

// mockConfig is a configuration whose one route is the mock provider at url.
func mockConfig(url string) string {
	return fmt.Sprintf(`defaultModel: mock/%s
providers:
  mock:
    plugin: %s
    baseURL: %s
    streamIdleTimeoutMs: 5000
    stallTimeoutMs: 10000
`, mock.Model, mockAdapter, url)
}
