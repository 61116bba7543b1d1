package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/tracing"
	"github.com/llmhost/llmhost/host/journal"
)

// logFormat is the value of --log-format.
type logFormat string

const (
	logText logFormat = "text"
	logJSON logFormat = "json"
)

func (f *logFormat) String() string { return string(*f) }
func (f *logFormat) Type() string   { return "format" }

func (f *logFormat) Set(name string) error {
	if name != string(logText) && name != string(logJSON) {
		return fmt.Errorf("%q is not text or json", name)
	}
	*f = logFormat(name)
	return nil
}

func (a *app) logger(level hclog.Level) hclog.Logger {
	if a.logFormat == logJSON {
		return hclog.New(&hclog.LoggerOptions{Level: level, Output: a.console, JSONFormat: true})
	}
	return hclog.New(&hclog.LoggerOptions{Level: level, Output: a.console, TimeFormat: "15:04:05.000"})
}

// startTelemetry runs before every command. Those that make the user's calls are traced.
func (a *app) startTelemetry(cmd *cobra.Command, _ []string) error {
	if err := a.logFormat.Set(string(a.logFormat)); err != nil { // The flag's value has passed already.
		return fmt.Errorf("LLMHOST_LOG_FORMAT: %w", err)
	}
	switch cmd.CommandPath() {
	case "llmhost run", "llmhost chat", "llmhost serve":
		if a.tracer = tracing.Start(cmd.Context(), a.logger(hclog.Level(a.logLevel)).Named("tracing")); a.tracer != nil {
			cmd.SetContext(tracing.ContinueProcess(cmd.Context())) // The gateway's calls have their requests' contexts.
		}
	}
	return nil
}

// endTelemetry sends the last spans. It logs what stopped a gateway whose stderr must hold only JSON.
func (a *app) endTelemetry(cmd *cobra.Command, err error) error {
	if a.tracer != nil {
		a.tracer.Close()
	}
	if _, told := errors.AsType[exitStatus](err); err == nil || told || a.logFormat != logJSON || cmd.CommandPath() != "llmhost serve" {
		return err
	}
	a.logger(hclog.Error).Error("the gateway cannot start", "error", err.Error())
	return exitUsage
}

// traced continues the traces of a gateway's clients, if tracing is on.
func (a *app) traced(gateway http.Handler) http.Handler {
	if a.tracer == nil {
		return gateway
	}
	return tracing.ContinueRequests(gateway)
}

// logWelcome is the welcome for a program that reads the log.
func logWelcome(log hclog.Logger, address net.Addr, routes []host.RouteInfo) {
	live := append([]string{}, liveRoutes(routes)...) // An empty list, not null.
	log.Info("the gateway is listening", "address", address.String(), "url", localURL(address), "liveRoutes", live)
}

// logCalls adds a line for each call to what options does at a call's end.
func logCalls(options *host.Options) {
	log, next := options.Logger, options.OnCallEnd
	options.OnCallEnd = func(ctx context.Context, call host.CallEnd) {
		if next != nil {
			next(ctx, call)
		}
		logCall(log, call)
	}
}

// logCall leaves out a failure's message, which may quote the prompt.
func logCall(log hclog.Logger, call host.CallEnd) {
	outcome, attempts := call.Result.Outcome(), call.Result.Attempts
	level := hclog.Info
	switch outcome {
	case journal.Answered:
		level = hclog.Debug
	case journal.Failed:
		level = hclog.Warn
	}
	if level < log.GetLevel() {
		return
	}
	fields := []any{"id", call.Result.ID, "attempts", len(attempts), "durationMs", time.Since(call.Started).Milliseconds()}
	if len(attempts) > 0 {
		told := attempts[len(attempts)-1]
		if outcome == journal.Recovered {
			told = attempts[len(attempts)-2] // What it recovered from.
		}
		fields = append(fields, "route", told.Route, "model", told.Model)
		if told.Failure != nil {
			fields = append(fields, "code", string(told.Failure.Code()))
		}
		if told.RequestID != "" {
			fields = append(fields, "requestId", told.RequestID)
		}
	}
	if mistake, ok := errors.AsType[*host.ConfigError](call.Err); ok {
		fields = append(fields, "error", mistake.Error())
	} else if errors.Is(call.Err, host.ErrInvalidRequest) {
		fields = append(fields, "error", host.ErrInvalidRequest.Error())
	}
	log.Log(level, "call "+string(outcome), fields...)
}
