package gateway

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

// adapt fits the client's request to the model of one attempt. It leaves the original as it is.
func (x *exchange) adapt(model llm.Model, original *llm.Request) (*llm.Request, *llm.Failure) {
	if names := x.request.OwnWireOnly; len(names) > 0 && model.Wire != x.dialect.Wire {
		return nil, llm.Failf(llm.CodeUnsupportedOption, "%s: only a route that speaks %s can honour that, and the route of %s does not",
			strings.Join(names, ", "), x.dialect.Wire, model.ID).WithOrigin(llm.OriginHost)
	}
	request := *original
	request.ReasoningEffort = nearestEffort(request.ReasoningEffort, model.Efforts)
	if model.Wire != llm.WireResponses && usesFreeForm(original) {
		return wrapFreeForm(request.Clone()), nil
	}
	return &request, nil
}

// nearestEffort exists because clients send their own provider's efforts, often by default.
// Of two that are as near, it takes the higher. It turns reasoning off only if the model has none.
func nearestEffort(wanted llm.Effort, offered []llm.Effort) llm.Effort {
	if wanted == "" || len(offered) == 0 || slices.Contains(offered, wanted) {
		return wanted
	}
	all := dialect.Efforts()
	at := slices.Index(all, wanted)
	for distance := 1; distance < len(all); distance++ {
		for _, i := range [...]int{at + distance, at - distance} {
			if i > 0 && i < len(all) && slices.Contains(offered, all[i]) {
				return all[i]
			}
		}
	}
	return ""
}

func freeFormTools(tools []llm.Tool) (names []string) {
	for _, tool := range tools {
		if tool.Kind == llm.ToolFreeForm {
			names = append(names, tool.Name)
		}
	}
	return names
}

func isFreeFormCall(b llm.Block) bool { return b.ToolCall != nil && b.ToolCall.FreeForm }

func usesFreeForm(r *llm.Request) bool {
	return len(freeFormTools(r.Tools)) > 0 || slices.ContainsFunc(r.Messages, func(m llm.Message) bool { return slices.ContainsFunc(m.Blocks, isFreeFormCall) })
}

// wrapper is the arguments of a function that stands in for a free-form tool.
type wrapper struct {
	Input *string `json:"input"`
}

const wrapperSchema = `{"type":"object","properties":{"input":{"type":"string","description":"The tool's whole input, as plain text."}},"required":["input"]}`

// wrapFreeForm turns free-form tools, and their calls so far, into functions of one string.
func wrapFreeForm(request *llm.Request) *llm.Request {
	for i, tool := range request.Tools {
		if tool.Kind == llm.ToolFreeForm {
			request.Tools[i] = llm.Tool{Name: tool.Name, Description: tool.Description + grammarOf(tool), Schema: []byte(wrapperSchema), Cache: tool.Cache}
		}
	}
	for _, message := range request.Messages {
		for _, b := range message.Blocks {
			if call := b.ToolCall; isFreeFormCall(b) {
				call.Arguments, call.FreeForm = string(dialect.AppendJSON(nil, wrapper{&call.Arguments}, nil)), false
			}
		}
	}
	return request
}

// grammarOf tells the model a grammar that its provider cannot enforce.
func grammarOf(tool llm.Tool) string {
	var extra struct {
		Format struct{ Syntax, Definition string }
	}
	if tool.Extra == nil || json.Unmarshal(tool.Extra.JSON, &extra) != nil || extra.Format.Definition == "" {
		return ""
	}
	return "\n\nThe input must match this " + extra.Format.Syntax + " grammar:\n" + extra.Format.Definition
}

// unwrap gives a call back as the client's tool takes it. Arguments of another shape pass as they are.
func unwrap(call *llm.ToolCall, wrapped []string) *llm.ToolCall {
	if call.FreeForm || !slices.Contains(wrapped, call.Name) {
		return call
	}
	plain := *call
	var arguments wrapper
	if plain.FreeForm = true; json.Unmarshal([]byte(call.Arguments), &arguments) == nil && arguments.Input != nil {
		plain.Arguments = *arguments.Input
	}
	return &plain
}
