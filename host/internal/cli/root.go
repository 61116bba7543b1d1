// Package cli is the llmhost command, with one file for each subcommand.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/host/internal/tracing"
)

// stopGrace is how long a command has to end after a signal. One that is stuck in
// writing to a full pipe would never end by itself.
const stopGrace = 5 * time.Second

// app is what all commands share: the standard streams and the global flags.
type app struct {
	stdin, stdout *os.File
	console       *terminal.Console

	configFile string
	pluginDirs []string
	logLevel   logLevel
	logFormat  logFormat
	// tracer is nil while tracing is off.
	tracer *tracing.Tracer

	// extraGrace is the time.Duration that a command adds to stopGrace, to finish its work.
	extraGrace atomic.Int64
	// onInterrupt, while set, is all that SIGINT does.
	onInterrupt atomic.Pointer[context.CancelFunc]
}

// Main runs the command line and returns the exit status.
func Main() int {
	// Makes a closed stdout an error, not sudden death. Unlike Ignore, plugins do not inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	a := &app{stdin: os.Stdin, stdout: os.Stdout, console: terminal.New(os.Stdout, os.Stderr), logLevel: logLevel(hclog.Warn)}
	a.logFormat = cmp.Or(logFormat(os.Getenv("LLMHOST_LOG_FORMAT")), logText)
	ctx := a.watchSignals()
	done := make(chan exitStatus, 1)
	go func() {
		cmd, err := a.rootCommand().ExecuteContextC(ctx)
		done <- a.exit(a.endTelemetry(cmd, err), ctx.Err() != nil)
	}()
	defer context.AfterFunc(ctx, func() {
		time.Sleep(stopGrace)
		time.Sleep(time.Duration(a.extraGrace.Load()))
		done <- exitInterrupted
	})()
	return int(<-done)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "llmhost",
		Short:         "Ask language models. Every call ends in one whole answer or one typed failure.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: a.startTelemetry,
	}
	root.SetVersionTemplate("llmhost {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee `%s --help`", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.configFile, "config", "", "the configuration `file` (default: $LLMHOST_CONFIG, else your own llmhost.yaml)")
	flags.StringArrayVar(&a.pluginDirs, "plugins", nil, "a `folder` to load plugins from, in place of the usual ones; may be repeated")
	flags.Var(&a.logLevel, "log-level", "trace, debug, info, warn, error or off")
	flags.Var(&a.logFormat, "log-format", "text or json; $LLMHOST_LOG_FORMAT sets the default")
	_ = root.MarkPersistentFlagDirname("plugins") // Fails only for a flag that does not exist.
	completeWith(root, "log-level", "trace", "debug", "info", "warn", "error", "off")
	completeWith(root, "log-format", string(logText), string(logJSON))

	root.AddCommand(a.runCommand(), a.chatCommand(), a.sessionsCommand(), a.logCommand(),
		a.serveCommand(), a.pluginsCommand(), a.modelsCommand(), a.doctorCommand(),
		a.loginCommand(), a.logoutCommand(), a.accountsCommand(), a.demoCommand(), a.mockCommand(), a.versionCommand())
	return root
}

func (a *app) hostOptions() host.Options {
	options := host.Options{
		ConfigFile: a.configFile,
		PluginDirs: a.pluginDirs,
		Journal:    true,
		Lazy:       true,
		Logger:     a.logger(hclog.Level(a.logLevel)),
	}
	if a.tracer != nil {
		options.OnCallEnd = a.tracer.Record
	}
	return options
}

// withHost gives use a host, and stops its plugins afterwards.
func (a *app) withHost(use func(*host.Host) error) error {
	h, err := host.Open(a.hostOptions())
	if err != nil {
		return err
	}
	defer h.Close()
	return use(h)
}

// logLevel is the value of --log-level.
type logLevel hclog.Level

func (l *logLevel) String() string { return hclog.Level(*l).String() }
func (l *logLevel) Type() string   { return "level" }

func (l *logLevel) Set(name string) error {
	level := hclog.LevelFromString(name)
	if level == hclog.NoLevel {
		return fmt.Errorf("%q is not trace, debug, info, warn, error or off", name)
	}
	*l = logLevel(level)
	return nil
}
