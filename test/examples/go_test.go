package examples_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestGoProjectBuildsAndServesOutsideTheCheckout(t *testing.T) {
	project := scaffold(t, "go")
	// Without -trimpath, the build cache is of no use in a new folder.
	run(t, project, "go", "build", "-trimpath")
	run(t, project, "go", "test", "-trimpath", "-vet=off", "-c", "-o", filepath.Join(t.TempDir(), "test"))
	tryAdapter(t, project)
}

func TestPatientWaitsOnceWhereThePolicyGivesUp(t *testing.T) {
	const policy = "{backoff: {initialDelayMs: 1, maxDelayMs: 10}}"
	limited := mock.Reply{Fault: mock.RateLimit, RetryAfter: 50 * time.Millisecond}
	whole := mock.Reply{Text: "At last"}
	for name, test := range map[string]struct {
		recovery string
		replies  []mock.Reply
		requests int
		answered bool
	}{
		"llm-retry gives up": {"llm-retry", []mock.Reply{limited, whole}, 1, false},
		"patient waits":      {"patient", []mock.Reply{limited, whole}, 2, true},
		"only once":          {"patient", []mock.Reply{limited}, 2, false},
		"not for an hour":    {"patient", []mock.Reply{{Fault: mock.RateLimit, RetryAfter: time.Hour}}, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			h, provider := open(t, "go-chat", policy, []string{programs.Folder(t, "go-chat", test.recovery)}, test.replies...)
			_, err := h.Call(t.Context(), question("go-chat"), host.CallOptions{})
			if !test.answered {
				wantFailure(t, err, llm.CodeRateLimit, "Too many requests")
			} else if err != nil {
				t.Error(err)
			}
			if got := len(provider.Requests()); got != test.requests {
				t.Errorf("made %d requests, want %d", got, test.requests)
			}
		})
	}
}

func TestPatientPassesPluginsCheck(t *testing.T) {
	run(t, "", programs.Path("llmhost"), "plugins", "check", programs.Path("patient"))
}
