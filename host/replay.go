package host

import (
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
)

// issuer is who serves an attempt. Replay state is valid with its issuer alone.
type issuer struct{ route, model, account string }

func (p *Prepared) issuer() issuer { return issuer{p.target.route, p.target.model, p.credential.ID} }

// stamp signs the state that a chunk carries.
func (i issuer) stamp(chunk *llm.Chunk) {
	if chunk.Block != nil && chunk.Block.Replay != nil {
		i.sign(chunk.Block.Replay)
	}
	if chunk.Finish != nil {
		for n := range chunk.Finish.Replays {
			i.sign(&chunk.Finish.Replays[n].Replay)
		}
	}
}

func (i issuer) sign(r *llm.Replay) { r.Route, r.Model, r.Account = i.route, i.model, i.account }

// outgoing is the request as the adapter may see it. It leaves the original as it was.
func (p *Prepared) outgoing(original *llm.Request) *llm.Request {
	request := *original
	request.Model = p.target.model
	if request.Extra != nil && p.model.Wire != "" && request.Extra.Wire != p.model.Wire {
		request.Extra = nil
	}
	request.Messages = slices.Clone(request.Messages)
	for n := range request.Messages {
		if message := &request.Messages[n]; slices.ContainsFunc(message.Blocks, p.isForeign) {
			message.Blocks = p.withoutForeignState(message.Blocks)
		}
	}
	return &request
}

func (p *Prepared) isForeign(b llm.Block) bool {
	r := b.Replay
	return r != nil && (issuer{r.Route, r.Model, r.Account} != p.issuer() || p.model.Wire != "" && r.Wire != p.model.Wire)
}

// withoutForeignState drops another model's reasoning whole, which this one would read as part of the reply.
func (p *Prepared) withoutForeignState(blocks []llm.Block) []llm.Block {
	kept := make([]llm.Block, 0, len(blocks))
	for _, b := range blocks {
		if p.isForeign(b) {
			if b.Kind == llm.BlockReasoning {
				continue
			}
			b.Replay = nil
		}
		kept = append(kept, b)
	}
	return kept
}
