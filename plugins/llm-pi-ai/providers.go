package main

import (
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
)

// presets builds the table anew, so that settings can be decoded over a row.
// Run go generate after a change.
func presets() []preset {
	return slices.Concat(makers(), subscriptionPlans(), hosts(), gateways(), localServers())
}

// makers serve their own models.
func makers() []preset {
	return []preset{
		{
			route: "openai", wire: llm.WireResponses, baseURL: "https://api.openai.com/v1", keyEnv: "OPENAI_API_KEY",
			catalogue: "openai", defaultModel: "gpt-5.6-sol", compat: openAICompat(),
		},
		{
			route: "anthropic", wire: llm.WireMessages, baseURL: "https://api.anthropic.com", keyEnv: "ANTHROPIC_API_KEY",
			catalogue: "anthropic", defaultModel: "claude-sonnet-5",
		},
		{
			route: "google", wire: llm.WireGemini, baseURL: "https://generativelanguage.googleapis.com/v1beta", keyEnv: "GEMINI_API_KEY",
			catalogue: "gemini", defaultModel: "gemini-3.7-flash",
		},
		{
			route: "xai", wire: llm.WireResponses, baseURL: "https://api.x.ai/v1", keyEnv: "XAI_API_KEY",
			catalogue: "xai", defaultModel: "grok-4.5", compat: xaiCompat(),
		},
		{
			route: "mistral", wire: llm.WireChat, baseURL: "https://api.mistral.ai/v1", keyEnv: "MISTRAL_API_KEY",
			defaultModel: "mistral-large-latest", compat: mistralCompat(),
		},
		{route: "meta", wire: llm.WireResponses, baseURL: "https://api.meta.ai/v1", keyEnv: "META_API_KEY"},
		{route: "ant-ling", wire: llm.WireChat, baseURL: "https://api.ant-ling.com/v1", keyEnv: "ANT_LING_API_KEY", compat: basicCompat("deepseek")},
		{
			route: "moonshotai", wire: llm.WireChat, baseURL: "https://api.moonshot.ai/v1", keyEnv: "MOONSHOT_API_KEY",
			catalogue: "moonshot", defaultModel: "kimi-k3", compat: moonshotCompat(),
		},
		{
			route: "moonshotai-cn", wire: llm.WireChat, baseURL: "https://api.moonshot.cn/v1", keyEnv: "MOONSHOT_API_KEY", optIn: true,
			catalogue: "moonshot", defaultModel: "kimi-k3", compat: moonshotCompat(),
		},
		{
			route: "minimax", wire: llm.WireMessages, baseURL: "https://api.minimax.io/anthropic", keyEnv: "MINIMAX_API_KEY",
			catalogue: "minimax", defaultModel: "MiniMax-M2.7",
		},
		{
			route: "minimax-cn", wire: llm.WireMessages, baseURL: "https://api.minimaxi.com/anthropic", keyEnv: "MINIMAX_CN_API_KEY",
			catalogue: "minimax-china", defaultModel: "MiniMax-M2.7",
		},
		xiaomi("xiaomi", "api", "XIAOMI_API_KEY"),
	}
}

// subscriptionPlans are paid by the month, and still take a key.
func subscriptionPlans() []preset {
	const qwenGlobal, qwenChina = "token-plan.maas.qwencloudapi.com", "token-plan.maas.qianwenaiapi.com"
	return []preset{
		{
			route: "kimi-coding", wire: llm.WireChat, baseURL: "https://api.kimi.com/coding/v1", keyEnv: "KIMI_API_KEY",
			catalogue: "kimi-coding", defaultModel: "kimi-for-coding", compat: moonshotCompat(),
		},
		{
			route: "zai", wire: llm.WireChat, baseURL: "https://api.z.ai/api/coding/paas/v4", keyEnv: "ZAI_API_KEY",
			catalogue: "zai", defaultModel: "glm-5.2", compat: zaiCompat(),
		},
		{
			route: "zai-coding-cn", wire: llm.WireChat, baseURL: "https://open.bigmodel.cn/api/coding/paas/v4", keyEnv: "ZAI_CODING_CN_API_KEY",
			catalogue: "zhipu-coding", defaultModel: "glm-5.2", compat: zaiCompat(),
		},
		qwen("qwen-token-plan", qwenGlobal, "QWEN_TOKEN_PLAN_TEAM_API_KEY"),
		qwen("qwen-token-plan-individual", qwenGlobal, "QWEN_TOKEN_PLAN_INDIVIDUAL_API_KEY"),
		qwen("qwen-token-plan-cn", qwenChina, "QWEN_TOKEN_PLAN_TEAM_CN_API_KEY"),
		qwen("qwen-token-plan-individual-cn", qwenChina, "QWEN_TOKEN_PLAN_INDIVIDUAL_CN_API_KEY"),
		xiaomi("xiaomi-token-plan-cn", "token-plan-cn", "XIAOMI_TOKEN_PLAN_CN_API_KEY"),
		xiaomi("xiaomi-token-plan-ams", "token-plan-ams", "XIAOMI_TOKEN_PLAN_AMS_API_KEY"),
		xiaomi("xiaomi-token-plan-sgp", "token-plan-sgp", "XIAOMI_TOKEN_PLAN_SGP_API_KEY"),
	}
}

// hosts run the models of others.
func hosts() []preset {
	return []preset{
		{
			route: "azure", wire: llm.WireResponses, accountURL: "https://RESOURCE.openai.azure.com/openai/v1",
			keyEnv: "AZURE_OPENAI_API_KEY", keyHeader: "Api-Key", catalogue: "azure", compat: openAICompat(),
		},
		{
			route: "groq", wire: llm.WireChat, baseURL: "https://api.groq.com/openai/v1", keyEnv: "GROQ_API_KEY",
			catalogue: "groq", defaultModel: "moonshotai/kimi-k2-instruct-0905", compat: compat{chatCompat: chatCompat{SupportsStrictMode: new(false)}},
		},
		{
			route: "cerebras", wire: llm.WireChat, baseURL: "https://api.cerebras.ai/v1", keyEnv: "CEREBRAS_API_KEY",
			catalogue: "cerebras", defaultModel: "gpt-oss-120b", compat: compat{chatCompat: chatCompat{SupportsStore: new(false)}},
		},
		{route: "together", wire: llm.WireChat, baseURL: "https://api.together.ai/v1", keyEnv: "TOGETHER_API_KEY", compat: basicCompat("together")},
		{
			route: "fireworks", wire: llm.WireChat, baseURL: "https://api.fireworks.ai/inference/v1", keyEnv: "FIREWORKS_API_KEY",
			catalogue: "fireworks", defaultModel: "accounts/fireworks/models/deepseek-v4-pro-0813", compat: affinityCompat(""),
		},
		{
			route: "baseten", wire: llm.WireChat, baseURL: "https://inference.baseten.co/v1", keyEnv: "BASETEN_API_KEY",
			catalogue: "baseten", defaultModel: "deepseek-ai/DeepSeek-V4-Pro", compat: affinityCompat("max_tokens"),
		},
		{
			route: "nvidia", wire: llm.WireChat, baseURL: "https://integrate.api.nvidia.com/v1", keyEnv: "NVIDIA_API_KEY",
			headers: map[string]string{"NVCF-POLL-SECONDS": "3600"}, compat: basicCompat(""),
		},
		{
			route: "cloudflare-workers-ai", wire: llm.WireChat, accountURL: "https://api.cloudflare.com/client/v4/accounts/ACCOUNT/ai/v1",
			keyEnv: "CLOUDFLARE_API_KEY", compat: affinityCompat(""),
		},
	}
}

// gateways pass requests on to other providers.
func gateways() []preset {
	openCodePaths := map[llm.Wire]string{
		llm.WireChat: "openai/v1", llm.WireResponses: "openai/v1", llm.WireMessages: "anthropic", llm.WireGemini: "google/v1beta",
	}
	openCodeFamilies := []family{
		{prefix: "claude-", wire: llm.WireMessages}, {prefix: "gpt-", wire: llm.WireResponses}, {prefix: "gemini-", wire: llm.WireGemini},
	}
	return []preset{
		{
			route: "openrouter", wire: llm.WireChat, baseURL: "https://openrouter.ai/api/v1", keyEnv: "OPENROUTER_API_KEY",
			catalogue: "openrouter", defaultModel: "anthropic/claude-sonnet-4.6",
			compat: compat{chatCompat: chatCompat{ThinkingFormat: "openrouter", SendSessionAffinityHeaders: true}},
		},
		{
			route: "vercel-ai-gateway", wire: llm.WireMessages, baseURL: "https://ai-gateway.vercel.sh", keyEnv: "AI_GATEWAY_API_KEY",
			catalogue: "vercel", defaultModel: "anthropic/claude-sonnet-4",
			compat: compat{messagesCompat: messagesCompat{AllowEmptySignature: true}},
		},
		{
			route: "huggingface", wire: llm.WireChat, baseURL: "https://router.huggingface.co/v1", keyEnv: "HF_TOKEN",
			catalogue: "huggingface", defaultModel: "zai-org/GLM-5.2:fireworks-ai",
		},
		{
			route: "opencode", wire: llm.WireChat, baseURL: "https://opencode.ai/inference", keyEnv: "OPENCODE_API_KEY",
			paths: openCodePaths, families: openCodeFamilies, sessionHeader: "X-Opencode-Session",
			catalogue: "opencode-zen", defaultModel: "deepseek-v4-flash", compat: openCodeCompat(),
		},
		{
			route: "opencode-go", wire: llm.WireChat, baseURL: "https://opencode.ai/inference/go", keyEnv: "OPENCODE_API_KEY", optIn: true,
			paths: openCodePaths, families: openCodeFamilies, sessionHeader: "X-Opencode-Session",
			catalogue: "opencode-go", defaultModel: "deepseek-v4-flash", compat: openCodeCompat(),
		},
		{
			route: "cloudflare-ai-gateway", wire: llm.WireChat, accountURL: "https://gateway.ai.cloudflare.com/v1/ACCOUNT/GATEWAY",
			keyEnv: "CLOUDFLARE_API_KEY", keyHeader: "Cf-Aig-Authorization", keyPrefix: "Bearer ",
			paths:    map[llm.Wire]string{llm.WireChat: "compat", llm.WireResponses: "openai", llm.WireMessages: "anthropic"},
			families: []family{{prefix: "claude-", wire: llm.WireMessages}, {prefix: "gpt-", wire: llm.WireResponses}},
			compat:   basicCompat(""),
		},
	}
}

func localServers() []preset {
	return []preset{
		{route: "ollama", wire: llm.WireChat, baseURL: "http://127.0.0.1:11434/v1", compat: localCompat()},
		{route: "llama-cpp", wire: llm.WireChat, baseURL: "http://127.0.0.1:8080/v1", compat: localCompat()},
		{route: "vllm", wire: llm.WireChat, baseURL: "http://127.0.0.1:8000/v1", compat: localCompat()},
		{route: "lm-studio", wire: llm.WireChat, baseURL: "http://127.0.0.1:1234/v1", compat: localCompat()},
	}
}

func qwen(route, host, keyEnv string) preset {
	return preset{
		route: route, wire: llm.WireChat, baseURL: "https://" + host + "/compatible-mode/v1", keyEnv: keyEnv,
		compat: compat{chatCompat: chatCompat{SupportsStore: new(false), SupportsReasoningEffort: new(false), ThinkingFormat: "qwen"}},
	}
}

func xiaomi(route, subdomain, keyEnv string) preset {
	return preset{
		route: route, wire: llm.WireChat, baseURL: "https://" + subdomain + ".xiaomimimo.com/v1", keyEnv: keyEnv,
		compat: compat{chatCompat: chatCompat{
			SupportsReasoningEffort: new(false), ThinkingFormat: "deepseek", RequiresReasoningContentOnAssistantMessages: true,
		}},
	}
}
