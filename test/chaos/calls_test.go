//go:build chaos && linux

package chaos_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const defaultRetries = 5

type route struct {
	name, plugin, api string
	maxRetries        int
}

func routes() []route {
	return []route{
		{"deepseek", "llm-deepseek", "", defaultRetries},
		{"codebuddy", "codebuddy", "", 2},
		{"chat", "llm-pi-ai", "openai-completions", defaultRetries},
		{"responses", "llm-pi-ai", "openai-responses", defaultRetries},
		{"messages", "llm-pi-ai", "anthropic-messages", defaultRetries},
		{"gemini", "llm-pi-ai", "google-generative-ai", defaultRetries},
	}
}

// call is a question with an answer of its own, and the fault of each request for it.
type call struct {
	number            int
	route             route
	dialect, delivery string
	answer            mock.Reply
	faults            []mock.Fault

	mu       sync.Mutex
	requests []time.Time
	got      ending
}

// plan adds calls that the provider will know. They depend on the seed alone.
func (g *gateway) plan(count int, rate float64, faults ...mock.Fault) []*call {
	g.mu.Lock()
	defer g.mu.Unlock()
	for range count {
		c := &call{number: len(g.calls)}
		dice := rand.New(rand.NewPCG(*seed, uint64(c.number)))
		c.route = pick(dice, routes()...)
		c.dialect, c.delivery = pick(dice, "chat", "responses", "messages"), pick(dice, "live", "atomic", "atomic", "unstreamed")
		c.answer = mock.Reply{Text: words(dice, c.number), Gap: time.Duration(dice.IntN(20)) * time.Millisecond}
		if dice.IntN(3) == 0 {
			c.answer.Reasoning = words(dice, c.number)
		}
		for i := range pick(dice, 0, 0, 1, 3) {
			arguments := fmt.Sprintf(`{"note":"number %d, part %d"}`, c.number, i)
			c.answer.ToolCalls = append(c.answer.ToolCalls, mock.ToolCall{ID: fmt.Sprint("call_", i), Name: "save", Arguments: arguments})
		}
		for range defaultRetries + 1 {
			if c.faults = append(c.faults, mock.None); dice.Float64() < rate {
				c.faults[len(c.faults)-1] = pick(dice, faults...)
			}
		}
		g.calls = append(g.calls, c)
	}
	return slices.Clone(g.calls[len(g.calls)-count:])
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

// words never repeat, within a call or between two.
func words(dice *rand.Rand, number int) string {
	var text strings.Builder
	for i := range 4 + dice.IntN(30) {
		fmt.Fprintf(&text, "%d.%d%s ", number, i, pick(dice, "", "", "é", "答", "😀", `"`, `\`, "\n"))
	}
	return text.String()
}

const promptStart = "Question number "

// reply is the provider's script.
func (g *gateway) reply(r mock.Request) mock.Reply {
	var number int
	_, rest, _ := bytes.Cut(r.Body, []byte(promptStart))
	if _, err := fmt.Sscanf(string(rest), "%d", &number); err != nil {
		g.t.Errorf("a request that no call made: %s", r.Body)
	}
	g.mu.Lock()
	c := g.calls[number]
	g.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = append(c.requests, r.At)
	return c.answer.Spoil(c.faults[min(len(c.requests), len(c.faults))-1])
}

// met is the fault of each request that reached the provider.
func (c *call) met() []mock.Fault {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.faults[:min(len(c.requests), len(c.faults))]
}

func (r route) retries(fault mock.Fault) bool {
	if fault == mock.BadRequest {
		return r.plugin == "codebuddy"
	}
	return !slices.Contains([]mock.Fault{mock.BadJSON, mock.Unauthorized, mock.Quota, mock.Overflow}, fault)
}

func violations(calls []*call, disruptions []disruption) (found []string) {
	for _, c := range calls {
		if wrong := c.violation(disruptions); wrong != "" {
			found = append(found, fmt.Sprintf("call %d (%s, %s, %s) after %v: %s: %+v", c.number, c.dialect, c.delivery, c.route.name, c.met(), wrong, c.got))
		}
	}
	return found
}

func (c *call) violation(disruptions []disruption) string {
	met, got := c.met(), c.got
	want := content{text: c.answer.Text, reasoning: c.answer.Reasoning, toolCalls: each(c.answer.ToolCalls, func(t mock.ToolCall) string { return t.Name + t.Arguments })}
	// A disruption may lose a request's outcome, so that the host rightly makes another.
	disrupted := func(request int) bool {
		return slices.ContainsFunc(disruptions, func(d disruption) bool { return d.touches(c.route.plugin, c.requests[request], got.at) })
	}
	for i, fault := range met[:max(len(met)-1, 0)] {
		if (fault == mock.None || !c.route.retries(fault)) && !disrupted(i) {
			return "a request after one that was final"
		}
	}
	switch {
	case got.err != nil:
		return "a broken response"
	case got.endings != 1 || got.afterEnding:
		return "not exactly one ending"
	case len(c.requests) > 1+c.route.maxRetries:
		return "more requests than the policy allows"
	case got.finished && (!reflect.DeepEqual(got.content, want) || len(met) == 0 || met[len(met)-1] != mock.None):
		return "a wrong answer"
	case got.finished:
		return ""
	case got.code == "" || got.code == "UNKNOWN":
		return "a failure without a type"
	case len(got.toolCalls) > 0:
		return "a tool call from a failed attempt"
	case c.delivery != "live" && got.text+got.reasoning != "":
		return "output of a failed attempt"
	case !strings.HasPrefix(want.text, got.text) || !strings.HasPrefix(want.reasoning, got.reasoning):
		return "repeated or crossed output"
	case len(met) > 0 && met[len(met)-1] == mock.None && !disrupted(len(met)-1):
		return "a whole answer was lost"
	default:
		return ""
	}
}

// answerable counts the calls that no fault excused from being answered, and those of them that were.
func answerable(calls []*call) (due, answered int) {
	for _, c := range calls {
		final := slices.ContainsFunc(c.met(), func(f mock.Fault) bool { return !c.route.retries(f) })
		if c.delivery == "atomic" && c.route.maxRetries == defaultRetries && !final {
			if due++; c.got.finished {
				answered++
			}
		}
	}
	return due, answered
}
