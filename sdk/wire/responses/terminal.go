package responses

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

// maxExtraBytes is the largest unmodelled member of a response that is passed on.
const maxExtraBytes = 4 << 10

// conclude takes the response of a terminal event, whose name ends in outcome.
func (d *decoder) conclude(outcome string, source []byte) error {
	response := membersOf(source)
	if usage := response["usage"]; usage != nil {
		d.out.Usage(parseUsage(usage))
	}
	if outcome == "completed" { // Some servers use this event for every outcome.
		outcome = cmp.Or(response.text("status"), outcome)
	}
	finish, err := finishFor(outcome, response)
	if err != nil {
		return err
	}
	if finish.Replays, err = d.reconcile(response["output"]); err != nil {
		return err
	}
	if n := len(d.items); n > 0 && d.items[n-1].cut && d.items[n-1].itemType == typeMessage {
		finish.Reason = llm.FinishMaxTokens // Whatever the response says, its last words were cut.
	}
	for _, it := range d.items {
		if it.isCall() && (!it.ended || it.cut || it.block == nil) && finish.Reason != llm.FinishMaxTokens {
			return llm.Failf(llm.CodeMalformedResponse, "the response completed, but a tool call is unfinished or has no name")
		}
	}
	finish.Extra = &llm.Extra{Wire: llm.WireResponses, JSON: unmodelled(response)}
	d.finish = finish
	return nil
}

func finishFor(outcome string, response members) (*llm.Finish, error) {
	reason := membersOf(response["incomplete_details"]).text("reason")
	reported := provider.FindError(members{"error": response["error"]}.without())
	switch {
	case reported != nil:
		return nil, reported
	case outcome == "completed" && reason == "":
		return &llm.Finish{Reason: llm.FinishStop, ProviderReason: outcome}, nil
	case outcome != "completed" && outcome != "incomplete":
		return nil, llm.Failf(llm.CodeServer, "the response ended with the status %s", outcome)
	case reason == "max_output_tokens", reason == "max_tokens", reason == "length":
		return &llm.Finish{Reason: llm.FinishMaxTokens, ProviderReason: reason}, nil
	case reason == "content_filter":
		return nil, llm.Failf(llm.CodeContentBlocked, "the response is incomplete: %s", reason)
	default:
		return nil, &provider.Error{Code: reason, Message: "the response is incomplete: " + cmp.Or(reason, "no reason was given")}
	}
}

// reconcile ends the items that only the final output finishes, and returns the encrypted
// reasoning that only it has. An item whose id has changed is known by its rank among its type.
func (d *decoder) reconcile(output json.RawMessage) (late []llm.BlockReplay, err error) {
	var sources []json.RawMessage
	if output != nil {
		if err := json.Unmarshal(output, &sources); err != nil {
			return nil, err
		}
	}
	finals, streamed := make([]*itemJSON, len(sources)), make([]*item, len(sources))
	matched := make(map[*item]bool)
	for i, source := range sources {
		if finals[i], err = parseItem(source); err != nil {
			return nil, err
		}
		if it := d.byID[finals[i].ID]; it != nil && it.itemType == finals[i].Type && !it.differs(finals[i]) && !matched[it] {
			streamed[i], matched[it] = it, true
		}
	}
	unmatched := make(map[string][]*item)
	for _, it := range d.items {
		if !matched[it] {
			unmatched[it.itemType] = append(unmatched[it.itemType], it)
		}
	}
	for i, j := range finals {
		it := streamed[i]
		if queue := unmatched[j.Type]; it == nil && len(queue) > 0 {
			it, unmatched[j.Type] = queue[0], queue[1:]
		} else if it == nil {
			it = d.add(i, j.ID, j.Type)
		}
		if err := it.end(j); err != nil {
			return nil, err
		}
		if j.Type == typeReasoning && j.Encrypted != "" && !it.encrypted {
			late = append(late, llm.BlockReplay{Index: it.block.Index(), Replay: *j.replay()})
		}
	}
	return late, nil
}

// unmodelled returns the response's small members that neither the answer nor the request holds.
func unmodelled(response members) json.RawMessage {
	maps.DeleteFunc(response, func(_ string, value json.RawMessage) bool { return len(value) > maxExtraBytes })
	return response.without(
		"id", "object", "model", "created_at", "completed_at", "status", "error", "incomplete_details", "output", "output_text", "usage",
		"background", "conversation", "frequency_penalty", "input", "instructions", "max_output_tokens", "max_tool_calls", "metadata",
		"parallel_tool_calls", "presence_penalty", "previous_response_id", "prompt", "prompt_cache_key", "prompt_cache_retention",
		"reasoning", "safety_identifier", "store", "temperature", "text", "tool_choice", "tools", "top_logprobs", "top_p", "truncation", "user")
}

// parseUsage returns disjoint counts. A count that cannot be read is 0, and spoils no answer.
func parseUsage(data []byte) llm.Usage {
	var u struct { // Floats, because some servers write counts as 12.0.
		Input        float64 `json:"input_tokens"`
		Output       float64 `json:"output_tokens"`
		InputDetails struct {
			Cached     float64 `json:"cached_tokens"`
			CacheWrite float64 `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning float64 `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
	}
	_ = json.Unmarshal(data, &u)
	count := func(n float64) int { return int(min(max(n, 0), 1<<31-1)) }
	read, write := count(u.InputDetails.Cached), count(u.InputDetails.CacheWrite)
	return llm.Usage{
		InputTokens: max(count(u.Input)-read-write, 0), CacheReadTokens: read, CacheWriteTokens: write,
		OutputTokens: count(u.Output), ReasoningTokens: count(min(u.OutputDetails.Reasoning, u.Output)),
	}
}
