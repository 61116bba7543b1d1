package chat

import (
	"cmp"
	"encoding/json"

	"github.com/llmhost/llmhost/sdk/llm"
)

// usageJSON has floats because some servers write counts as 12.0.
type usageJSON struct {
	Prompt        float64 `json:"prompt_tokens"`
	Completion    float64 `json:"completion_tokens"`
	Total         float64 `json:"total_tokens"`
	CacheHit      float64 `json:"prompt_cache_hit_tokens"`
	Cached        float64 `json:"cached_tokens"`
	CacheRead     float64 `json:"cache_read_input_tokens"`
	CacheCreation float64 `json:"cache_creation_input_tokens"`
	PromptDetails struct {
		Cached     float64 `json:"cached_tokens"`
		CacheWrite float64 `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning float64 `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

// parseUsage returns disjoint counts. A count that cannot be read is 0, and spoils no answer.
func parseUsage(data []byte) llm.Usage {
	var u usageJSON
	_ = json.Unmarshal(data, &u)
	read := cmp.Or(u.PromptDetails.Cached, u.CacheHit, u.Cached, u.CacheRead)
	write := cmp.Or(u.PromptDetails.CacheWrite, u.CacheCreation)
	output, reasoning := u.Completion, u.CompletionDetails.Reasoning
	if u.Total == u.Prompt+output+reasoning { // xAI counts reasoning apart from the completion.
		output += reasoning
	}
	return llm.Usage{
		InputTokens: count(u.Prompt - read - write), CacheReadTokens: count(read), CacheWriteTokens: count(write),
		OutputTokens: count(output), ReasoningTokens: count(min(reasoning, output)),
	}
}

func count(n float64) int { return int(min(max(n, 0), 1<<31-1)) }
