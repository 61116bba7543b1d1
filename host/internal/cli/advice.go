package cli

import (
	"fmt"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

// codeAccountRestricted is an adapter's own code, for an account that its provider has barred.
const codeAccountRestricted llm.Code = "ACCOUNT_RESTRICTED"

const pluginAdvice = "The plugin is at fault. Run `llmhost doctor`, or try again with --log-level debug."

// advice says what to do about a final failure, which ended the attempt last.
func advice(f *llm.Failure, last host.Attempt) string {
	login := "`llmhost login " + last.Route + "`"
	switch f.Code() {
	case llm.CodeAuth:
		if last.Account == "" {
			return "No key was sent. Run " + login + ", or name a variable with apiKeyEnv in the route's configuration."
		}
		return fmt.Sprintf("Check the key or login %s, and that it may use this model. To sign in again or store a key, run %s.", last.Account, login)
	case llm.CodeMissingCredential, llm.CodeInvalidCredential:
		return "Run " + login + ", or set the route's key variable, which `llmhost plugins` shows."
	case codeAccountRestricted:
		return fmt.Sprintf("The provider has restricted the account %s, so no other was tried. Waiting will not help: ask the provider why. "+
			"`llmhost logout` removes a stored account.", last.Account)
	case llm.CodeQuota:
		return "Waiting will not help. Add credit to the account, or pick another route with -m."
	case llm.CodeRateLimit:
		if f.RetryAfter() > 0 {
			return fmt.Sprintf("The provider asks for a wait of %v. To let llmhost wait longer, raise backoff.maxDelayMs or maxRetries in the route's retryPolicy.",
				f.RetryAfter().Round(time.Millisecond))
		}
		return "Try again later, or raise maxRetries in the route's retryPolicy."
	case llm.CodeContextWindowExceeded:
		return "Shorten the prompt, or pick a model with a larger window from `llmhost models`."
	case llm.CodeInvalidRequest, llm.CodeUnsupportedOption, llm.CodeUnsupportedContent, llm.CodeUnsupportedEffort:
		return "Change the request, or check the model's name and what it takes with `llmhost models`."
	case llm.CodeContentBlocked:
		return "The provider's filter refused this. The same request will probably be refused again."
	case llm.CodeNoAdapter:
		return "Name a model as route/model. `llmhost plugins` lists the routes."
	case llm.CodePluginPanic, llm.CodePluginProtocol:
		return pluginAdvice
	case llm.CodeServer, llm.CodeEmptyResponse:
		return "The provider is in trouble. Try again later, or pick another route with -m."
	case llm.CodeTimeout:
		return "Try again. If this model is slow to answer, raise the route's streamIdleTimeoutMs or stallTimeoutMs."
	case llm.CodeTransport, llm.CodeMalformedResponse:
		if f.Origin() == llm.OriginPlugin {
			return pluginAdvice
		}
		return "Check the network, any proxy, and the route's baseURL, then try again."
	default:
		return "Try again with --log-level debug to see more."
	}
}
