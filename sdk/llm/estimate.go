package llm

import "unicode/utf8"

const (
	bytesPerToken    = 4
	tokensPerMessage = 4
	// tokensPerImage is about what providers charge for a large one.
	tokensPerImage = 1600
	// documentBytesPerToken allows for the markup and compression of a format such as PDF.
	documentBytesPerToken = 32
)

// EstimateTokens guesses the size of the prompt, without a tokenizer: a token for
// every four ASCII characters, and one for each other character.
func (r *Request) EstimateTokens() (tokens int) {
	for _, m := range r.Messages {
		tokens += m.EstimateTokens()
	}
	for _, t := range r.Tools {
		tokens += tokensPerMessage + textTokens(t.Name) + textTokens(t.Description) + len(t.Schema)/bytesPerToken
	}
	return tokens
}

// EstimateTokens is [Request.EstimateTokens] for one message.
func (m Message) EstimateTokens() int { return tokensPerMessage + blockTokens(m.Blocks) }

func blockTokens(blocks []Block) (tokens int) {
	for i := range blocks {
		switch b := &blocks[i]; {
		case b.Kind == BlockImage:
			tokens += tokensPerImage
		case b.Media != nil:
			tokens += max(len(b.Media.Data)/documentBytesPerToken, tokensPerImage)
		case b.ToolCall != nil:
			tokens += textTokens(b.ToolCall.Name) + textTokens(b.ToolCall.Arguments)
		case b.ToolResult != nil:
			tokens += blockTokens(b.ToolResult.Blocks)
		case b.Kind == BlockOpaque && b.Extra != nil:
			tokens += len(b.Extra.JSON) / bytesPerToken
		default:
			tokens += textTokens(b.Text)
		}
	}
	return tokens
}

func textTokens(text string) int {
	ascii, others := 0, 0
	for _, r := range text {
		if r < utf8.RuneSelf {
			ascii++
		} else {
			others++
		}
	}
	return (ascii+bytesPerToken-1)/bytesPerToken + others
}
