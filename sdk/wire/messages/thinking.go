package messages

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// defaultMaxTokens is within the limit of every current model. The wire requires a limit.
	defaultMaxTokens = 8192
	// minBudget is the least that the API takes, and also what a budget leaves for the answer.
	minBudget = 1024
	// redactedPrefix marks replay state that is encrypted thinking. Any other is a signature.
	redactedPrefix = "redacted:"
)

// settings are a client's own, which win over those that follow from the request.
type settings struct {
	Thinking     json.RawMessage `json:"thinking"`
	OutputConfig json.RawMessage `json:"output_config"`
}

func clientSettings(request *llm.Request) (s settings) {
	_ = json.Unmarshal(extra(request.Extra), &s) // Without an extra there are none.
	return s
}

// decideThinking reports whether the client has said all that it wants of thinking. On this
// wire an effort alone is a whole setting, which does not turn thinking on.
func (s settings) decideThinking() bool {
	return s.Thinking != nil || parseMembers(s.OutputConfig).has("effort")
}

// thinking is what one request asks for.
type thinking struct {
	kind      string // the wire's type, or "" to say nothing
	verbatim  json.RawMessage
	budget    int
	effort    llm.Effort
	maxTokens int
}

func thinks(effort llm.Effort) bool { return effort != "" && effort != llm.EffortOff }

func budgetFor(effort llm.Effort) int {
	switch effort {
	case llm.EffortMinimal:
		return minBudget
	case llm.EffortLow:
		return 2048
	case llm.EffortMedium:
		return 8192
	case llm.EffortHigh, llm.EffortXHigh, llm.EffortMax:
		return 16384
	default:
		return 0
	}
}

func (e *encoder) planThinking() thinking {
	effort := e.request.ReasoningEffort
	t := thinking{maxTokens: cmp.Or(e.request.MaxTokens, e.options.MaxOutputTokens, defaultMaxTokens)}
	switch {
	case e.client.decideThinking():
		t.verbatim = e.client.Thinking
		t.kind = parseMembers(t.verbatim).text("type")
	case effort == "", effort == llm.EffortOff && e.options.Thinking == ThinkingNone:
	case effort == llm.EffortOff:
		t.kind = "disabled"
	case e.options.Thinking == ThinkingNone, budgetFor(effort) == 0:
		e.Refuse(llm.CodeUnsupportedEffort, "reasoningEffort: %s does not take %q", e.request.Model, effort)
	case e.options.Thinking == ThinkingAdaptive:
		if t.kind, t.effort = "adaptive", effort; effort == llm.EffortMinimal {
			t.effort = llm.EffortLow
		}
	default:
		t.kind = "enabled"
	}
	if t.kind == "enabled" && resumesWithoutThinking(e.request.Messages) {
		return thinking{kind: "disabled", maxTokens: t.maxTokens}
	}
	if t.kind == "enabled" && t.verbatim == nil {
		e.addBudget(&t, budgetFor(effort))
	}
	return t
}

// addBudget raises the limit, which on this wire counts thinking too, as far as the model allows.
func (e *encoder) addBudget(t *thinking, budget int) {
	answer := min(t.maxTokens, minBudget)
	t.maxTokens += min(budget, max(cmp.Or(e.options.MaxOutputTokens, math.MaxInt)-t.maxTokens, 0))
	t.budget = max(min(budget, t.maxTokens-answer), minBudget)
	if t.budget >= t.maxTokens {
		e.Refuse(llm.CodeUnsupportedEffort, "reasoningEffort: the %d output tokens of %s leave no room to think", t.maxTokens, e.request.Model)
	}
	if e.request.ToolChoice.Mode == llm.ToolsRequired {
		e.Refuse(llm.CodeUnsupportedOption, "toolChoice: %s cannot be made to call a tool while it thinks", e.request.Model)
	}
}

// resumesWithoutThinking reports whether the model is to go on with a run of tool calls that
// did not begin with its own thinking. The API refuses that under a budget.
func resumesWithoutThinking(messages []llm.Message) bool {
	var first *llm.Message
	for i := range slices.Backward(messages) {
		m := &messages[i]
		if m.Role == llm.RoleAssistant {
			if first == nil && !slices.ContainsFunc(m.Blocks, isCall) {
				return false
			}
			first = m
		} else if first != nil && m.Blocks[len(m.Blocks)-1].Kind != llm.BlockToolResult {
			break
		}
	}
	return first != nil && !isThinking(first.Blocks[0])
}

func isCall(b llm.Block) bool { return b.Kind == llm.BlockToolCall }

func isThinking(b llm.Block) bool {
	if b.Kind != llm.BlockOpaque {
		return b.Kind == llm.BlockReasoning
	}
	kind := parseMembers(extra(b.Extra)).text("type")
	return kind == "thinking" || kind == "redacted_thinking"
}

func (e *encoder) thinking(t thinking) {
	switch {
	case t.verbatim != nil:
		e.Key("thinking").Raw(t.verbatim)
	case t.kind != "":
		e.Key("thinking").Object(nil, func() {
			e.Key("type").String(t.kind)
			if t.budget > 0 {
				e.Key("budget_tokens").Int(t.budget)
			}
			if t.kind == "adaptive" {
				e.Key("display").String("summarized")
			}
		})
	}
}
