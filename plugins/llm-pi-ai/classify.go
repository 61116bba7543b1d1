package main

import (
	"regexp"
	"sync"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

// codeUnclassified is for bare text that no rule knows. It is not retried by default.
const codeUnclassified llm.Code = "PI_AI_ERROR"

// maxClassifiedBytes is how much of a text is searched. What comes later is often an echo of the prompt.
const maxClassifiedBytes = 2048

// classifier adds [classifyPiAiError] to the common rules, which go by status and
// structured codes, and know the wordings of an overflowing context.
func classifier() provider.Classifier {
	return provider.Classifier{
		// Of the table's rows, only the first outranks wordings that the common rules know too.
		First: func(e *provider.Error) llm.Code {
			if isBare(e) && classifyPiAiError(e.Message) == llm.CodeAuth {
				return llm.CodeAuth
			}
			return ""
		},
		Last: func(e *provider.Error) llm.Code {
			if e.Status != 0 {
				return ""
			}
			if code := classifyPiAiError(e.Message); code != codeUnclassified || isBare(e) {
				return code
			}
			return ""
		},
	}
}

func isBare(e *provider.Error) bool { return e.Status == 0 && e.Code == "" && e.Type == "" }

// classifyPiAiError gives a code to an error of which only the text is known.
func classifyPiAiError(text string) llm.Code {
	text = strayNumber().ReplaceAllString(text[:min(len(text), maxClassifiedBytes)], "$1 ")
	for _, rule := range textRules() {
		if rule.pattern.MatchString(text) {
			return rule.code
		}
	}
	return codeUnclassified
}

type textRule struct {
	code    llm.Code
	pattern *regexp.Regexp
}

// textRules are in order: the first match wins. Like strayNumber, they are compiled on
// first use, since start-up time counts and most runs see no error.
var textRules = sync.OnceValue(func() []textRule {
	rule := func(code llm.Code, pattern string) textRule {
		return textRule{code, regexp.MustCompile("(?i)" + pattern)}
	}
	return []textRule{
		rule(llm.CodeAuth, `\b40[13]\b`),
		rule(llm.CodeQuota, `insufficient[\s_-]+(quota|balance|credit)|(quota|usage[\s_-]+limit)[\s_-]+(exceeded|exhausted|reached)`),
		rule(llm.CodeRateLimit, `\b429\b|rate.?limit`),
		rule(llm.CodeInvalidRequest, `\b413\b|failed to buffer the request body:\s*length limit exceeded|(payload|request body) too large`),
		rule(llm.CodeInvalidRequest, `\b400\b|invalid.?request`),
		rule(llm.CodeServer, `\b5\d\d\b`),
		rule(llm.CodeTimeout, `\btimed?\s*out\b|timeout|deadline exceeded`),
		rule(llm.CodeTransport, `stream ended (before|without)\b`),
		rule(llm.CodeTransport, `\b(network|connection|socket|fetch|terminated|other side closed|ECONN[a-z]+)\b|premature close`),
		rule(llm.CodeTransport, `\b(HTTP2 request did not get a response|WebSocket closed unexpectedly)\b`),
		// What a proxy written in Go says of its own upstream.
		rule(llm.CodeTransport, `\b(EOF|no such host|dial tcp|broken pipe|GOAWAY|stream error: stream ID|network_error)\b`),
		// Structured errors that a proxy has flattened.
		rule(llm.CodeServer, `\b(overloaded(_error)?|(internal.)?server.error|api_error|bad gateway|finish_reason: error)\b`),
	}
})

// strayNumber matches what looks like a status but is an id, an amount or part of a longer
// number or address. The first group is the label before it, which other rules may need.
var strayNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(id|limit|used|requested|port|line|column|position|offset|index|than|after)[:=]? ?\d{3}\b` +
		`|\b\d{3} ?(tokens?|bytes|characters|items|requests|ms|seconds)\b` +
		`|\b\d+([.,]\d+)+(:\d+)?`)
})
