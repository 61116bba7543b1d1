package mock

import (
	"iter"
	"slices"
	"strconv"
)

// Signature is the state that the wires with signed reasoning attach to it. Each adds its
// name, as in "mock-signature-messages", so that a test can see who gets it back.
const Signature = "mock-signature-"

type partKind int

const (
	reasoningPart partKind = iota
	textPart
	callPart
)

// part is one block of a reply, for the wires that mark blocks.
type part struct {
	kind partKind
	// text is the reasoning, the text or the call's arguments.
	text string
	call ToolCall
}

func (r Reply) parts() (parts []part) {
	if r.Reasoning != "" {
		parts = append(parts, part{kind: reasoningPart, text: r.Reasoning})
	}
	if r.Text != "" {
		parts = append(parts, part{kind: textPart, text: r.Text})
	}
	for _, call := range r.ToolCalls {
		parts = append(parts, part{callPart, call.Arguments, call})
	}
	return parts
}

func (p part) pieces() iter.Seq[string] {
	if p.kind != callPart {
		return words(p.text)
	}
	half := firstHalf(p.text)
	return slices.Values([]string{half, p.text[min(len(half), len(p.text)):]})
}

// blockEvents frames each part. The last one stays open, since a fault strikes before it is closed.
func blockEvents(first string, reply Reply, open, closing func(int, part) string, delta func(int, part, string) string) iter.Seq[string] {
	return func(yield func(string) bool) {
		pending := first
		for i, p := range reply.parts() {
			if !yield(pending + open(i, p)) {
				return
			}
			for piece := range p.pieces() {
				if !yield(delta(i, p, piece)) {
					return
				}
			}
			pending = closing(i, p)
		}
		if pending == first {
			yield(first)
		}
	}
}

func closeLast(reply Reply, closing func(int, part) string) string {
	if parts := reply.parts(); len(parts) > 0 {
		return closing(len(parts)-1, parts[len(parts)-1])
	}
	return ""
}

// namedEvent takes the members that follow the type, each with its leading comma.
func namedEvent(name, members string) string {
	return "event: " + name + "\ndata: {\"type\":" + strconv.Quote(name) + members + "}\n\n"
}

func tokenCounts(req Request, reply Reply) (in, out int) {
	for _, p := range reply.parts() {
		out += len(p.text)
	}
	return tokens(len(req.Body)), tokens(out)
}
