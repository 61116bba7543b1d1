package mock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"path"
	"strings"
)

func geminiWire() wire {
	return wire{
		content:    geminiContent,
		ending:     func(req Request, reply Reply) string { return chatEvent(geminiLast(req, reply, `{"text":""}`)) },
		whole:      geminiWhole,
		errorBody:  geminiError,
		errorEvent: func(e apiError) string { return chatEvent(geminiError(e)) },
		badEvent:   chatEvent(`{"candidates":[oops]}`),
		keepAlive:  ": keep-alive\n\n",
	}
}

// geminiCall reads what this API says in the path and the others in the body.
func geminiCall(urlPath string) (model string, stream, ok bool) {
	base := path.Base(urlPath)
	if model, ok = strings.CutSuffix(base, ":streamGenerateContent"); ok {
		return model, true, true
	}
	model, ok = strings.CutSuffix(base, ":generateContent")
	return model, false, ok
}

func geminiContent(_ Request, reply Reply) iter.Seq[string] {
	return func(yield func(string) bool) {
		for part := range geminiParts(reply) {
			event := chatEvent(fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]}}]}`, part))
			if reply.Fault == HalfToolCall && !json.Valid([]byte(part)) {
				event = firstHalf(event) // A call comes in one event, so the cut is inside it.
			}
			if !yield(event) {
				return
			}
		}
	}
}

func geminiParts(reply Reply) iter.Seq[string] {
	return func(yield func(string) bool) {
		signature := ""
		if reply.Reasoning != "" {
			signature = fmt.Sprintf(`,"thoughtSignature":%q`, Signature+"gemini")
		}
		for _, p := range reply.parts() {
			if p.kind == callPart {
				call := fmt.Sprintf(`{"functionCall":{"id":%s,"name":%s,"args":%s}%s}`, encode(p.call.ID), encode(p.call.Name), cmp.Or(p.text, "{}"), signature)
				if signature = ""; !yield(call) {
					return
				}
				continue
			}
			for word := range p.pieces() {
				if !yield(fmt.Sprintf(`{"text":%s,"thought":%t}`, encode(word), p.kind == reasoningPart)) {
					return
				}
			}
		}
	}
}

func geminiWhole(req Request, reply Reply) string {
	var parts []string
	for part := range geminiParts(reply) {
		parts = append(parts, part)
	}
	return geminiLast(req, reply, strings.Join(parts, ","))
}

func geminiLast(req Request, reply Reply, parts string) string {
	in, out := tokenCounts(req, reply)
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`, parts, in, out, in+out)
}

func geminiError(e apiError) string {
	status := map[int]string{
		http.StatusUnauthorized: "UNAUTHENTICATED", http.StatusPaymentRequired: "RESOURCE_EXHAUSTED", http.StatusTooManyRequests: "RESOURCE_EXHAUSTED",
		http.StatusInternalServerError: "INTERNAL", http.StatusServiceUnavailable: "UNAVAILABLE",
	}[e.status]
	return fmt.Sprintf(`{"error":{"code":%d,"message":%s,"status":%q}}`, e.status, encode(e.message), cmp.Or(status, "INVALID_ARGUMENT"))
}
