package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/plugintest"
)

func (a *app) pluginsCheckCommand() *cobra.Command {
	var options plugintest.Options
	cmd := &cobra.Command{
		Use:   "check PATH",
		Short: "Try a plugin against the protocol's rules and a faulty provider",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := options.Validate(); err != nil {
				return fmt.Errorf("--settings: %w", err)
			}
			if _, err := os.Stat(args[0]); err != nil {
				return err
			}
			return a.checkPlugin(cmd, args[0], options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Route, "route", "", `the route to try (default: the first that it offers, else "check")`)
	flags.StringVar(&options.Model, "model", "", "the model to ask for (default: the route's own)")
	flags.StringVar(&options.Settings, "settings", "", "the route's settings other than baseURL, as a `JSON` object")
	flags.DurationVar(&options.Timeout, "timeout", 0, "the deadline of each rule (default 10s)")
	return cmd
}

func (a *app) checkPlugin(cmd *cobra.Command, path string, options plugintest.Options) error {
	tally := map[plugintest.Status]int{}
	options.Progress = func(result plugintest.Result) {
		if tally[result.Status]++; cmd.Context().Err() == nil {
			_ = a.printLine(resultLines(result)) // The summary meets the same error.
		}
	}
	checked := plugintest.Check(cmd.Context(), path, options)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	err := a.printLine(fmt.Sprintf("\n%d passed, %d failed, %d skipped", tally[plugintest.Pass], tally[plugintest.Fail], tally[plugintest.Skip]))
	if !checked.OK() {
		return exitFailed
	}
	return err
}

// resultLines keeps what the plugin said on one line, so that it cannot pose as another result.
func resultLines(result plugintest.Result) string {
	const layout = "%-4s  %-20s  %s"
	if result.Status != plugintest.Fail {
		return fmt.Sprintf(layout, result.Status, result.Rule, terminal.Line(result.Detail))
	}
	return fmt.Sprintf(layout+"\n"+layout, "FAIL", result.Rule, terminal.Line(result.Detail), "", "", "mend: "+result.Mend)
}

func (a *app) printLine(text string) error {
	var r report
	r.line(text)
	return r.print(a.stdout)
}
