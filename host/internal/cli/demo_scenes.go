package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// scene is one call of the demo, and how it must go.
type scene struct {
	title, story string
	// model is "" for the mock route's.
	model   string
	replies []mock.Reply
	// strike, if set, runs when the answer so far ends in cue. It may say what it did.
	cue    string
	strike func(context.Context, *host.Host) (string, error)
	// failures are those of the attempts, in order. A further reply must be the answer.
	failures []llm.Code
}

func scenes() []scene {
	transient400 := mock.Reply{Fault: mock.BadRequest, Message: "Invalid request parameters"}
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
			cue:      "about to",
			strike:   killAdapter,
			failures: []llm.Code{llm.CodeTransport},
		},
		{
			title:   "The adapter is upgraded in mid-answer",
			story:   "A new file is dropped into the plugins folder. It takes over, and the old process finishes this stream.",
			replies: []mock.Reply{{Text: "This sentence began on the old version, and it ends there too.", Gap: readingPace}},
			cue:     "version,",
			strike:  upgradeAdapter,
		},
		{
			title:    "The account is out of credit",
			story:    "No retry can mend a 402, so none is made. The call ends in one typed failure.",
			replies:  []mock.Reply{{Fault: mock.Quota}},
			failures: []llm.Code{llm.CodeQuota},
		},
		{
			title:    "A passing 400 on codebuddy",
			story:    "Its gateway now and then refuses a valid request. The adapter's own policy says to retry that, twice at most.",
			model:    "codebuddy/" + mock.Model,
			replies:  []mock.Reply{transient400, {Text: "The same request, a moment later, is answered."}},
			failures: []llm.Code{llm.CodeInvalidRequest},
		},
		{
			title:    "The same 400 on deepseek",
			story:    "This route keeps the default policy, under which a 400 is final. One request is made.",
			model:    "deepseek/" + mock.Model,
			replies:  []mock.Reply{transient400},
			failures: []llm.Code{llm.CodeInvalidRequest},
		},
	}
}

func servingAdapter(ctx context.Context, h *host.Host) host.PluginInfo {
	for _, plugin := range h.Plugins(ctx) {
		if plugin.Name == mockAdapter && plugin.State == host.PluginRunning {
			return plugin
		}
	}
	return host.PluginInfo{}
}

func killAdapter(ctx context.Context, h *host.Host) (string, error) {
	pid := servingAdapter(ctx, h).PID
	if pid == 0 {
		return "", errors.New("the adapter is not running")
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return "", err
	}
	return "", process.Kill()
}

// upgradeAdapter writes to the demo's own plugins folder, which comes before the real ones.
func upgradeAdapter(ctx context.Context, h *host.Host) (string, error) {
	old := servingAdapter(ctx, h)
	program, err := os.ReadFile(old.Path)
	if err != nil {
		return "", err
	}
	path := filepath.Join(h.Paths().PluginDirs[0], filepath.Base(old.Path))
	if err := os.WriteFile(path, append(program, "the next version"...), 0o700); err != nil { //nolint:gosec // It is a program.
		return "", err
	}
	for ctx.Err() == nil {
		if next := servingAdapter(ctx, h); next.PID != 0 && next.SHA256 != old.SHA256 {
			return fmt.Sprintf("Meanwhile %s went from %.8s (pid %d) to %.8s (pid %d).", mockAdapter, old.SHA256, old.PID, next.SHA256, next.PID), nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	return "", errors.New("the new version did not take over")
}
