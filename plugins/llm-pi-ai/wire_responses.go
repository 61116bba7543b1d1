package main

import (
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/responses"
)

func (a *attempt) responses() (exchange, error) {
	options := a.responsesOptions()
	body, err := responses.Encode(a.request, options)
	return exchange{url: a.base.JoinPath(responses.Path).String(), body: body, decoder: responses.NewDecoder(a.out, options)}, err
}

func (a *attempt) responsesOptions() responses.Options {
	effort, known := a.request.ReasoningEffort, a.model.Efforts != nil
	// A model that does not reason refuses to be asked for reasoning, so there must be a sign that it does.
	reasons := a.model.mayReason() && (known || effort != "")
	options := responses.Options{
		EncryptedReasoning: reasons && effort != llm.EffortOff,
		DeveloperRole:      reasons && (a.compat.SupportsDeveloperRole == nil || *a.compat.SupportsDeveloperRole),
		LongCache:          a.compat.SupportsLongCacheRetention == nil || *a.compat.SupportsLongCacheRetention,
		Images:             a.model.Images,
		Documents:          true,
	}
	switch {
	case !reasons, a.compat.SupportsReasoningEffort != nil && !*a.compat.SupportsReasoningEffort:
	case effort == llm.EffortOff:
		options.Effort = "none"
	case a.model.hasLevels, !known:
		options.Effort = string(effort)
	}
	return options
}
