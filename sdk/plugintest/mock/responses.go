package mock

import (
	"fmt"
	"iter"
	"strings"
)

func responsesWire() wire {
	return wire{
		content:   responsesContent,
		ending:    responsesEnding,
		whole:     responsesWhole,
		errorBody: chatErrorBody,
		errorEvent: func(e apiError) string {
			return namedEvent("response.failed", fmt.Sprintf(`,"response":{"status":"failed","error":{"code":%s,"message":%s}}`, encode(e.code), encode(e.message)))
		},
		badEvent:  namedEvent("response.output_text.delta", `,"delta":oops`),
		keepAlive: ": keep-alive\n\n",
	}
}

func responsesContent(req Request, reply Reply) iter.Seq[string] {
	open := func(i int, p part) string {
		p.text = ""
		return namedEvent("response.output_item.added", fmt.Sprintf(`,"output_index":%d,"item":%s`, i, responsesItem(req, i, p)))
	}
	delta := func(i int, p part, piece string) string {
		name := [...]string{"response.reasoning_summary_text.delta", "response.output_text.delta", "response.function_call_arguments.delta"}[p.kind]
		within := [...]string{`,"summary_index":0`, `,"content_index":0`, ""}[p.kind]
		return namedEvent(name, fmt.Sprintf(`,"item_id":%q,"output_index":%d%s,"delta":%s`, responsesID(req, i, p), i, within, encode(piece)))
	}
	created := namedEvent("response.created", fmt.Sprintf(`,"response":{"id":"resp_%d","object":"response","status":"in_progress","output":[]}`, req.Number))
	return blockEvents(created, reply, open, responsesClose(req), delta)
}

func responsesClose(req Request) func(int, part) string {
	return func(i int, p part) string {
		return namedEvent("response.output_item.done", fmt.Sprintf(`,"output_index":%d,"item":%s`, i, responsesItem(req, i, p)))
	}
}

func responsesEnding(req Request, reply Reply) string {
	return closeLast(reply, responsesClose(req)) + namedEvent("response.completed", `,"response":`+responsesWhole(req, reply))
}

func responsesWhole(req Request, reply Reply) string {
	var items []string
	for i, p := range reply.parts() {
		items = append(items, responsesItem(req, i, p))
	}
	in, out := tokenCounts(req, reply)
	return fmt.Sprintf(`{"id":"resp_%d","object":"response","status":"completed","model":%s,"output":[%s],`+
		`"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`, req.Number, encode(req.Model), strings.Join(items, ","), in, out, in+out)
}

func responsesID(req Request, i int, p part) string {
	return fmt.Sprintf("%s_%d_%d", [...]string{"rs", "msg", "fc"}[p.kind], req.Number, i)
}

// responsesItem is the item as it is when it is added, if p has no text yet.
func responsesItem(req Request, i int, p part) string {
	list := func(kind string) string {
		if p.text == "" {
			return "[]"
		}
		return fmt.Sprintf(`[{"type":%q,"text":%s}]`, kind, encode(p.text))
	}
	id := responsesID(req, i, p)
	switch p.kind {
	case reasoningPart:
		return fmt.Sprintf(`{"type":"reasoning","id":%q,"summary":%s,"encrypted_content":%q}`, id, list("summary_text"), Signature+"responses")
	case textPart:
		return fmt.Sprintf(`{"type":"message","id":%q,"role":"assistant","content":%s}`, id, list("output_text"))
	default:
		return fmt.Sprintf(`{"type":"function_call","id":%q,"call_id":%s,"name":%s,"arguments":%s}`, id, encode(p.call.ID), encode(p.call.Name), encode(p.text))
	}
}
