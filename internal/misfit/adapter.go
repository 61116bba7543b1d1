package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

// adapter misbehaves as far as the SDK lets it.
type adapter struct {
	options  url.Values
	Greeting string `json:"greeting"`
}

func serveAdapter(route string, options url.Values) {
	sdk.Serve(sdk.Plugin{
		Name: "misfit", Version: options.Get("version"),
		Offers: []sdk.Offer{{Route: route, DefaultModel: "ok", KeyEnv: options.Get("keyEnv")}},
		NewAdapter: func(_ string, settings *sdk.Settings) (sdk.Adapter, error) {
			a := &adapter{options: options}
			return a, settings.Decode(a)
		},
	})
}

func (a *adapter) ProviderRetryPolicy() llm.RetryOverride {
	if n, err := strconv.Atoi(a.options.Get("retries")); err == nil {
		return llm.RetryOverride{MaxRetries: &n}
	}
	return llm.RetryOverride{}
}

func (a *adapter) Stream(ctx context.Context, call *sdk.Call, out *sdk.Writer) error {
	model := call.Request.Model
	if a.options.Has("always") {
		model = a.options.Get("always")
	}
	if err := a.answer(ctx, model, call, out); err != nil {
		return err
	}
	out.Finish(llm.Finish{Reason: llm.FinishStop})
	return nil
}

func (a *adapter) answer(ctx context.Context, model string, call *sdk.Call, out *sdk.Writer) error {
	switch model {
	case "ok":
		out.Text("whole")
	case "version":
		out.Text(a.options.Get("version") + a.Greeting)
	case "slow": // The prompt is how long to take.
		duration, _ := time.ParseDuration(call.Request.Messages[0].Text())
		for range 10 {
			out.Text(a.options.Get("version") + ".")
			select {
			case <-time.After(duration / 10):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	case "mirror":
		request, _ := json.Marshal(call.Request)
		out.Reasoning("thought")
		out.ReasoningBlock().Replay = &llm.Replay{Wire: "misfit", Data: "signature"}
		out.Text(string(request))
	case "environment":
		out.Text(strings.Join(os.Environ(), "\n"))
	case "noisy":
		fmt.Println(strings.Repeat("x", 1<<20))
		out.Text("whole")
	case "flood":
		for ctx.Err() == nil {
			out.Text(strings.Repeat("x", 1<<20))
		}
	default:
		return fail(ctx, model, call, out)
	}
	return nil
}

func fail(ctx context.Context, model string, call *sdk.Call, out *sdk.Writer) error {
	if model == "panic-early" {
		panic("early bug")
	}
	out.Text("half")
	switch model {
	case "panic-late":
		panic("late bug")
	case "panic-goroutine":
		go func() { panic("stray bug") }()
	case "exit":
		os.Exit(3)
	case "plain-error":
		return errors.New("something odd")
	case "leak":
		sdk.Logger(ctx).Error("using " + call.Credential.Secret)
		return fmt.Errorf("asking: %w", llm.Failf(llm.CodeAuth, "bad key %s", call.Credential.Secret))
	case "busy":
		return llm.Failf(llm.CodeServer, "busy")
	case "keep-alive":
		for ctx.Err() == nil {
			time.Sleep(20 * time.Millisecond)
			out.Alive()
		}
	}
	<-ctx.Done()
	return ctx.Err()
}

// serveRecovery retries once, after failing at its job if the marker file is not there yet.
func serveRecovery(fault, marker string) {
	sdk.Serve(sdk.Plugin{Name: "misfit", Recover: func(_ context.Context, attempt llm.FailedAttempt) llm.Decision {
		if os.Mkdir(marker, 0o700) == nil {
			if fault == "stall" {
				time.Sleep(time.Hour)
			}
			os.Exit(3)
		}
		return llm.Decision{Retry: attempt.Retries() == 0}
	}})
}
