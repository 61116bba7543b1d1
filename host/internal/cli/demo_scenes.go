package cli

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// scene is one call of the demo, and how it must go.
type scene struct {
	title, story string
	replies      []mock.Reply
	// strike, if set, runs when all the text of the first reply has come.
	strike func(context.Context, *host.Host) error
	// failures are those of the attempts, in order. A further reply must be the answer.
	failures []llm.Code
}

func scenes() []scene {
	return []scene{
		{
			title: "A stream is cut",
			story: "The provider hangs up in mid-sentence. The half is taken back, and the call is retried.",
			replies: []mock.Reply{
				{Fault: mock.Cut, Text: "Air scatters blue light more than red, which is why the"},
				{Text: "Air scatters blue light more than red, which is why the sky is blue."},
			},
			failures: []llm.Code{llm.CodeTransport},
		},
		{
			title: "The provider asks for a pause",
			story: "It answers 429 with Retry-After: 2. That delay replaces the usual backoff.",
			replies: []mock.Reply{
				{Fault: mock.RateLimit, RetryAfter: 2 * time.Second},
				{Text: "Thank you for waiting two seconds."},
			},
			failures: []llm.Code{llm.CodeRateLimit},
		},
		{
			title: "The adapter is killed in mid-answer",
			story: "Its process gets SIGKILL. The host lives, starts another and asks again.",
			replies: []mock.Reply{
				{Fault: mock.Stall, Text: "This sentence comes through a process that is about to"},
				{Text: "This sentence comes through a new process, and it is whole."},
			},
			strike:   killAdapter,
			failures: []llm.Code{llm.CodeTransport},
		},
		{
			title:    "The account is out of credit",
			story:    "No retry can mend a 402, so none is made. The call ends in one typed failure.",
			replies:  []mock.Reply{{Fault: mock.Quota}},
			failures: []llm.Code{llm.CodeQuota},
		},
	}
}

func killAdapter(ctx context.Context, h *host.Host) error {
	for _, plugin := range h.Plugins(ctx) {
		if plugin.Name == mockAdapter && plugin.PID != 0 {
			process, err := os.FindProcess(plugin.PID)
			if err != nil {
				return err
			}
			return process.Kill()
		}
	}
	return errors.New("the adapter is not running")
}
