package host

import (
	"strings"

	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/sdk/llm"
)

// credential reads the route's key, from the first of its variables that is set.
func (h *Host) credential(route supervisor.Route) (llm.Credential, *llm.Failure) {
	variables := route.KeyEnv()
	for _, name := range variables {
		value := h.options.Getenv(name)
		if value == "" {
			continue
		}
		key := strings.TrimSpace(value)
		if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r < '!' || r > '~' }) {
			return llm.Credential{}, llm.Failf(llm.CodeInvalidCredential,
				"the key in %s is blank, or has characters that cannot go in a header", name).WithOrigin(llm.OriginHost)
		}
		h.secrets.Add(key)
		return llm.Credential{ID: name, Secret: key}, nil
	}
	if len(variables) == 0 {
		return llm.Credential{}, nil
	}
	return llm.Credential{}, llm.Failf(llm.CodeMissingCredential,
		"the route %q has no key: set %s", route.Name, strings.Join(variables, " or ")).WithOrigin(llm.OriginHost)
}
