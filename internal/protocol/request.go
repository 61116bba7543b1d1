package protocol

import (
	"cmp"

	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// RequestToProto converts a valid request.
func RequestToProto(r *llm.Request) *pb.Request {
	p := &pb.Request{
		Model:           Text(r.Model),
		Messages:        Each(r.Messages, messageToProto),
		Tools:           Each(r.Tools, toolToProto),
		Temperature:     r.Temperature,
		TopP:            r.TopP,
		MaxTokens:       int64(r.MaxTokens),
		Stop:            Each(r.Stop, Text),
		ReasoningEffort: toString(r.ReasoningEffort),
		SessionId:       Text(r.SessionID),
		Extra:           extraToProto(r.Extra),
	}
	if c := r.ToolChoice; c != (llm.ToolChoice{}) {
		p.ToolChoice = &pb.ToolChoice{Mode: toolModes.number(c.Mode), Name: Text(c.Name), Single: c.Single}
	}
	if f := r.ResponseFormat; f != nil {
		p.ResponseFormat = &pb.ResponseFormat{SchemaJson: f.Schema, Name: Text(f.Name), Description: Text(f.Description), Strict: f.Strict}
	}
	return p
}

// RequestFromProto converts a request, skipping blocks of kinds that it does not know.
func RequestFromProto(p *pb.Request) *llm.Request {
	if p == nil {
		return &llm.Request{}
	}
	choice := p.GetToolChoice()
	r := &llm.Request{
		Model:           p.GetModel(),
		Messages:        Each(p.GetMessages(), messageFromProto),
		Tools:           Each(p.GetTools(), toolFromProto),
		ToolChoice:      llm.ToolChoice{Mode: toolModes.name(choice.GetMode()), Name: choice.GetName(), Single: choice.GetSingle()},
		Temperature:     p.Temperature,
		TopP:            p.TopP,
		MaxTokens:       int(p.GetMaxTokens()),
		Stop:            p.GetStop(),
		ReasoningEffort: llm.Effort(p.GetReasoningEffort()),
		SessionID:       p.GetSessionId(),
		Extra:           extraFromProto(p.GetExtra()),
	}
	if f := p.GetResponseFormat(); f != nil {
		r.ResponseFormat = &llm.ResponseFormat{Schema: f.GetSchemaJson(), Name: f.GetName(), Description: f.GetDescription(), Strict: f.GetStrict()}
	}
	return r
}

func messageToProto(m llm.Message) *pb.Message {
	return &pb.Message{Role: roles.number(m.Role), Blocks: Each(m.Blocks, blockToProto), Extra: extraToProto(m.Extra)}
}

func messageFromProto(p *pb.Message) llm.Message {
	return llm.Message{Role: roles.name(p.GetRole()), Blocks: blocksFromProto(p.GetBlocks()), Extra: extraFromProto(p.GetExtra())}
}

func blockToProto(b llm.Block) *pb.Block {
	p := &pb.Block{Cache: cacheHints.number(b.Cache), Replay: replayToProto(b.Replay), Extra: extraToProto(b.Extra)}
	switch b.Kind {
	case llm.BlockText:
		p.Content = &pb.Block_Text{Text: Text(b.Text)}
	case llm.BlockReasoning:
		p.Content = &pb.Block_Reasoning{Reasoning: Text(b.Text)}
	case llm.BlockImage:
		p.Content = &pb.Block_Image{Image: mediaToProto(b.Media)}
	case llm.BlockDocument:
		p.Content = &pb.Block_Document{Document: mediaToProto(b.Media)}
	case llm.BlockToolCall:
		c := b.ToolCall
		p.Content = &pb.Block_ToolCall{ToolCall: &pb.ToolCall{Id: Text(c.ID), Name: Text(c.Name), Arguments: Text(c.Arguments), FreeForm: c.FreeForm}}
	case llm.BlockToolResult:
		r := b.ToolResult
		p.Content = &pb.Block_ToolResult{ToolResult: &pb.ToolResult{CallId: Text(r.CallID), Blocks: Each(r.Blocks, blockToProto), IsError: r.IsError}}
	case llm.BlockOpaque:
		p.Content, p.Extra = &pb.Block_Opaque{Opaque: p.GetExtra()}, nil
	}
	return p
}

func blocksFromProto(ps []*pb.Block) []llm.Block {
	if len(ps) == 0 {
		return nil
	}
	blocks := make([]llm.Block, 0, len(ps))
	for _, p := range ps {
		b := llm.Block{Cache: cacheHints.name(p.GetCache()), Replay: replayFromProto(p.GetReplay()), Extra: extraFromProto(p.GetExtra())}
		switch content := p.GetContent().(type) {
		case *pb.Block_Text:
			b.Kind, b.Text = llm.BlockText, content.Text
		case *pb.Block_Reasoning:
			b.Kind, b.Text = llm.BlockReasoning, content.Reasoning
		case *pb.Block_Image:
			b.Kind, b.Media = llm.BlockImage, mediaFromProto(content.Image)
		case *pb.Block_Document:
			b.Kind, b.Media = llm.BlockDocument, mediaFromProto(content.Document)
		case *pb.Block_ToolCall:
			c := content.ToolCall
			b.Kind, b.ToolCall = llm.BlockToolCall, &llm.ToolCall{ID: c.GetId(), Name: c.GetName(), Arguments: c.GetArguments(), FreeForm: c.GetFreeForm()}
		case *pb.Block_ToolResult:
			r := content.ToolResult
			b.Kind, b.ToolResult = llm.BlockToolResult, &llm.ToolResult{CallID: r.GetCallId(), Blocks: blocksFromProto(r.GetBlocks()), IsError: r.GetIsError()}
		case *pb.Block_Opaque:
			b.Kind, b.Extra = llm.BlockOpaque, extraFromProto(content.Opaque)
		default:
			continue
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func mediaToProto(m *llm.Media) *pb.Media {
	return &pb.Media{MediaType: Text(m.Type), Data: m.Data, Url: Text(m.URL), Name: Text(m.Name)}
}

func mediaFromProto(p *pb.Media) *llm.Media {
	return &llm.Media{Type: p.GetMediaType(), Data: p.GetData(), URL: p.GetUrl(), Name: p.GetName()}
}

func toolToProto(t llm.Tool) *pb.Tool {
	return &pb.Tool{
		Kind: toolKinds.number(cmp.Or(t.Kind, llm.ToolFunction)), Name: Text(t.Name), Description: Text(t.Description),
		SchemaJson: t.Schema, Strict: t.Strict, Cache: cacheHints.number(t.Cache), Extra: extraToProto(t.Extra),
	}
}

func toolFromProto(p *pb.Tool) llm.Tool {
	return llm.Tool{
		Kind: cmp.Or(toolKinds.name(p.GetKind()), llm.ToolOpaque), Name: p.GetName(), Description: p.GetDescription(),
		Schema: p.GetSchemaJson(), Strict: p.GetStrict(), Cache: cacheHints.name(p.GetCache()), Extra: extraFromProto(p.GetExtra()),
	}
}

func extraToProto(e *llm.Extra) *pb.Extra {
	if e == nil {
		return nil
	}
	headers := Each(e.Headers, func(h llm.Header) *pb.Header { return &pb.Header{Name: Text(h.Name), Value: Text(h.Value)} })
	return &pb.Extra{Wire: toString(e.Wire), Json: e.JSON, Headers: headers}
}

func extraFromProto(p *pb.Extra) *llm.Extra {
	if p == nil {
		return nil
	}
	headers := Each(p.GetHeaders(), func(h *pb.Header) llm.Header { return llm.Header{Name: h.GetName(), Value: h.GetValue()} })
	return &llm.Extra{Wire: llm.Wire(p.GetWire()), JSON: p.GetJson(), Headers: headers}
}

func replayToProto(r *llm.Replay) *pb.Replay {
	if r == nil {
		return nil
	}
	return &pb.Replay{Wire: toString(r.Wire), Data: Text(r.Data)}
}

func replayFromProto(p *pb.Replay) *llm.Replay {
	if p == nil {
		return nil
	}
	return &llm.Replay{Wire: llm.Wire(p.GetWire()), Data: p.GetData()}
}
