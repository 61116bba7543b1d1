package main

func openAICompat() compat {
	return compat{chatCompat: chatCompat{SupportsDeveloperRole: new(true), SupportsPromptCacheKey: new(true)}}
}

func xaiCompat() compat {
	return compat{chatCompat: chatCompat{SupportsStore: new(false), SupportsLongCacheRetention: new(false)}}
}

func mistralCompat() compat {
	return compat{chatCompat: chatCompat{RequiresMistralToolIDs: true, RequiresToolResultName: true}}
}

func moonshotCompat() compat {
	c := basicCompat("deepseek")
	c.RequiresReasoningContentOnAssistantMessages = true
	return c
}

func zaiCompat() compat {
	return compat{chatCompat: chatCompat{SupportsStore: new(false), MaxTokensField: "max_tokens", ThinkingFormat: "zai", ZaiToolStream: true}}
}

func openCodeCompat() compat {
	return compat{chatCompat: chatCompat{SupportsStore: new(false), MaxTokensField: "max_tokens"}}
}

func localCompat() compat {
	return compat{chatCompat: chatCompat{SupportsStore: new(false), MaxTokensField: "max_tokens"}}
}

// basicCompat is for servers that have none of OpenAI's later additions.
func basicCompat(thinkingFormat string) compat {
	return compat{chatCompat: chatCompat{
		SupportsStore: new(false), SupportsReasoningEffort: new(false), SupportsLongCacheRetention: new(false),
		SupportsStrictMode: new(false), MaxTokensField: "max_tokens", ThinkingFormat: thinkingFormat,
	}}
}

// affinityCompat is for hosts that cache a prompt by sending a conversation to the same machine.
func affinityCompat(maxTokensField string) compat {
	return compat{chatCompat: chatCompat{
		SupportsStore: new(false), SupportsLongCacheRetention: new(false), SendSessionAffinityHeaders: true, MaxTokensField: maxTokensField,
	}}
}
