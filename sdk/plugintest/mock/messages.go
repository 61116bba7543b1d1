package mock

import (
	"cmp"
	"fmt"
	"iter"
	"net/http"
	"strings"
)

func messagesWire() wire {
	return wire{
		content:    messagesContent,
		ending:     messagesEnding,
		whole:      messagesWhole,
		errorBody:  func(e apiError) string { return `{"type":"error"` + messagesError(e) + "}" },
		errorEvent: func(e apiError) string { return namedEvent("error", messagesError(e)) },
		badEvent:   namedEvent("content_block_delta", `,"index":oops`),
		keepAlive:  namedEvent("ping", ""),
	}
}

func messagesContent(req Request, reply Reply) iter.Seq[string] {
	open := func(i int, p part) string {
		p.text = ""
		return namedEvent("content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, i, messagesBlock(p, "")))
	}
	delta := func(i int, p part, piece string) string {
		kind := [...]string{`"thinking_delta","thinking"`, `"text_delta","text"`, `"input_json_delta","partial_json"`}[p.kind]
		return messagesDelta(i, kind, piece)
	}
	start := namedEvent("message_start", `,"message":`+messagesObject(req, Reply{}, "", "null"))
	return blockEvents(start, reply, open, messagesClose, delta)
}

func messagesDelta(i int, kind, piece string) string {
	return namedEvent("content_block_delta", fmt.Sprintf(`,"index":%d,"delta":{"type":%s:%s}`, i, kind, encode(piece)))
}

func messagesClose(i int, p part) (events string) {
	if p.kind == reasoningPart {
		events = messagesDelta(i, `"signature_delta","signature"`, Signature+"messages")
	}
	return events + namedEvent("content_block_stop", fmt.Sprintf(`,"index":%d`, i))
}

func messagesEnding(req Request, reply Reply) string {
	_, out := tokenCounts(req, reply)
	delta := fmt.Sprintf(`,"delta":{"stop_reason":%s,"stop_sequence":null},"usage":{"output_tokens":%d}`, messagesReason(reply), out)
	return closeLast(reply, messagesClose) + namedEvent("message_delta", delta) + namedEvent("message_stop", "")
}

func messagesWhole(req Request, reply Reply) string {
	var blocks []string
	for _, p := range reply.parts() {
		blocks = append(blocks, messagesBlock(p, Signature+"messages"))
	}
	return messagesObject(req, reply, strings.Join(blocks, ","), messagesReason(reply))
}

func messagesObject(req Request, reply Reply, blocks, reason string) string {
	in, out := tokenCounts(req, reply)
	return fmt.Sprintf(`{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[%s],"stop_reason":%s,`+
		`"stop_sequence":null,"usage":{"input_tokens":%d,"output_tokens":%d}}`, req.Number, encode(req.Model), blocks, reason, in, out)
}

func messagesBlock(p part, signature string) string {
	switch p.kind {
	case reasoningPart:
		return fmt.Sprintf(`{"type":"thinking","thinking":%s,"signature":%s}`, encode(p.text), encode(signature))
	case textPart:
		return fmt.Sprintf(`{"type":"text","text":%s}`, encode(p.text))
	default:
		return fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":%s}`, encode(p.call.ID), encode(p.call.Name), cmp.Or(p.text, "{}"))
	}
}

func messagesReason(reply Reply) string {
	if len(reply.ToolCalls) > 0 {
		return `"tool_use"`
	}
	return `"end_turn"`
}

func messagesError(e apiError) string {
	kind := map[int]string{
		http.StatusUnauthorized: "authentication_error", http.StatusPaymentRequired: "billing_error", http.StatusTooManyRequests: "rate_limit_error",
		http.StatusInternalServerError: "api_error", http.StatusServiceUnavailable: "overloaded_error",
	}[e.status]
	return fmt.Sprintf(`,"error":{"type":%q,"message":%s}`, cmp.Or(kind, "invalid_request_error"), encode(e.message))
}
