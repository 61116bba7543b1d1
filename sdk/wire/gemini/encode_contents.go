package gemini

import (
	"cmp"
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/history"
)

// placeholderSignature makes Gemini accept a call whose signature was lost or never existed.
const placeholderSignature = "skip_thought_signature_validator"

// conversation writes the leading system messages as the instruction, and later ones as user turns.
func (e *encoder) conversation(messages []llm.Message) {
	var instruction llm.Message
	// The contents cannot be empty, so the last message is always a turn.
	for len(messages) > 1 && messages[0].Role == llm.RoleSystem {
		instruction.Blocks, instruction.Extra = append(instruction.Blocks, messages[0].Blocks...), messages[0].Extra
		messages = messages[1:]
	}
	if slices.ContainsFunc(instruction.Blocks, isMedia) {
		e.Refuse(llm.CodeUnsupportedContent, "a system message for %s cannot hold an image or a document", e.model)
	}
	if slices.ContainsFunc(instruction.Blocks, isSent) {
		e.Key("systemInstruction").Object(extra(instruction.Extra), func() { e.parts(instruction.Blocks) })
	}
	turns := e.turns(messages)
	if len(turns) == 0 {
		e.Refuse(llm.CodeInvalidRequest, "messages: none has any content")
	}
	e.Key("contents").Array(func() {
		for _, turn := range turns {
			e.Object(extra(turn.Extra), func() {
				e.Key("role").String(role(turn.Role))
				e.parts(turn.Blocks)
			})
		}
	})
}

func role(r llm.Role) string {
	if r == llm.RoleAssistant {
		return "model"
	}
	return "user"
}

// turns arranges messages as Gemini demands: a turn with calls directly follows a
// user's, and their results have a turn to themselves.
func (e *encoder) turns(messages []llm.Message) []llm.Message {
	turns := make([]llm.Message, 0, len(messages)+1)
	for _, m := range messages {
		if results := leadingResults(m.Blocks); len(results) > 0 {
			turns = append(turns, llm.Message{Role: llm.RoleUser, Blocks: results, Extra: m.Extra})
			m.Blocks = append(e.attachments(results), m.Blocks[len(results):]...)
		}
		switch last := len(turns) - 1; {
		case !slices.ContainsFunc(m.Blocks, isSent):
		case m.Role == llm.RoleAssistant && last >= 0 && turns[last].Role == llm.RoleAssistant:
			turns[last].Blocks = append(turns[last].Blocks, m.Blocks...) // Mend made this slice, so it is ours.
		default:
			turns = append(turns, m)
		}
	}
	if len(turns) > 0 && len(turns[0].ToolCalls()) > 0 {
		return slices.Insert(turns, 0, llm.User("(start of the conversation)"))
	}
	return turns
}

func leadingResults(blocks []llm.Block) []llm.Block {
	if end := slices.IndexFunc(blocks, func(b llm.Block) bool { return b.Kind != llm.BlockToolResult }); end >= 0 {
		return blocks[:end]
	}
	return blocks
}

// attachments returns what the results hold and a function's response cannot.
func (e *encoder) attachments(results []llm.Block) (blocks []llm.Block) {
	for _, result := range results {
		for _, b := range result.ToolResult.Blocks {
			if b.Kind != llm.BlockText && !e.fitsResult(b) {
				blocks = append(blocks, b)
			}
		}
	}
	if len(blocks) == 0 {
		return nil
	}
	return slices.Insert(blocks, 0, llm.Text("Attachments of the tool results:"))
}

func (e *encoder) fitsResult(b llm.Block) bool {
	return e.options.MediaInResults && isMedia(b) && b.Media.URL == ""
}

func isMedia(b llm.Block) bool { return b.Kind == llm.BlockImage || b.Kind == llm.BlockDocument }

// signature returns a block's replay state, which is its thoughtSignature, or "".
func signature(b llm.Block) string {
	data, _ := b.Replay.For(llm.WireGemini)
	return data
}

// isSent is false for unsigned reasoning, which the model has no use for, and empty text, which it refuses.
func isSent(b llm.Block) bool {
	return signature(b) != "" || b.Kind != llm.BlockReasoning && (b.Kind != llm.BlockText || b.Text != "")
}

func (e *encoder) parts(blocks []llm.Block) {
	// Gemini signs only the first of its parallel calls, and such a turn goes back as it came.
	unsigned := placeholderSignature
	if first := slices.IndexFunc(blocks, func(b llm.Block) bool { return b.Kind == llm.BlockToolCall }); first >= 0 && signature(blocks[first]) != "" {
		unsigned = ""
	}
	e.Key("parts").Array(func() {
		for _, b := range blocks {
			if isSent(b) {
				e.Object(extra(b.Extra), func() { e.part(b, unsigned) })
			}
		}
	})
}

func (e *encoder) part(b llm.Block, unsignedCall string) {
	signed := signature(b)
	switch b.Kind {
	case llm.BlockText:
		e.Key("text").String(b.Text)
	case llm.BlockReasoning:
		e.Key("text").String(b.Text)
		e.Key("thought").Bool(true)
	case llm.BlockImage, llm.BlockDocument:
		e.media(b)
	case llm.BlockToolCall:
		e.Key("functionCall").Object(nil, func() { e.call(b.ToolCall) })
		signed = cmp.Or(signed, unsignedCall)
	case llm.BlockToolResult:
		e.Key("functionResponse").Object(nil, func() { e.result(b.ToolResult) })
	default: // An opaque block is its extra and nothing else.
	}
	if signed != "" {
		e.Key("thoughtSignature").String(signed)
	}
}

func (e *encoder) media(b llm.Block) {
	if b.Kind == llm.BlockImage && !e.options.Images || b.Kind == llm.BlockDocument && !e.options.Documents {
		e.Refuse(llm.CodeUnsupportedContent, "%s: %s is not known to take one", b.Kind, e.model)
	}
	if b.Media.URL == "" {
		e.Key("inlineData").Object(nil, func() {
			e.Key("mimeType").String(b.Media.Type)
			e.Key("data").Base64("", b.Media.Data)
		})
		return
	}
	e.Key("fileData").Object(nil, func() {
		if b.Media.Type != "" {
			e.Key("mimeType").String(b.Media.Type)
		}
		e.Key("fileUri").String(b.Media.URL)
	})
}

func (e *encoder) identify(callID string) {
	if e.options.CallIDs {
		e.Key("id").String(callID)
	}
	e.Key("name").String(e.names[callID])
}

func (e *encoder) call(call *llm.ToolCall) {
	e.names[call.ID] = call.Name
	e.identify(call.ID)
	if call.FreeForm { // Another model's call.
		e.Key("args").Object(nil, func() { e.Key("input").String(call.Arguments) })
	} else {
		e.Key("args").Raw(history.Object(call))
	}
}

func (e *encoder) result(result *llm.ToolResult) {
	e.identify(result.CallID)
	key, placeholder := "output", history.NoOutput
	if result.IsError {
		key = "error"
	}
	if slices.ContainsFunc(result.Blocks, isMedia) {
		placeholder = "(see the attachment)"
	}
	e.Key("response").Object(nil, func() { e.Key(key).String(cmp.Or(result.Text(), placeholder)) })
	if slices.ContainsFunc(result.Blocks, e.fitsResult) {
		e.parts(slices.DeleteFunc(slices.Clone(result.Blocks), func(b llm.Block) bool { return !e.fitsResult(b) }))
	}
}
