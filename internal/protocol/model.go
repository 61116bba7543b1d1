package protocol

import (
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// ModelToProto converts a model's facts.
func ModelToProto(m llm.Model) *pb.Model {
	return &pb.Model{
		Id: Text(m.ID), Name: Text(m.Name), ContextWindow: int64(m.ContextWindow), MaxOutputTokens: int64(m.MaxOutputTokens),
		Efforts: Each(m.Efforts, toString), Images: m.Images, Wire: toString(m.Wire),
		Price: &pb.Price{Input: m.Price.Input, Output: m.Price.Output, CacheRead: m.Price.CacheRead, CacheWrite: m.Price.CacheWrite},
	}
}

// ModelFromProto converts a model's facts.
func ModelFromProto(p *pb.Model) llm.Model {
	price := p.GetPrice()
	return llm.Model{
		ID: p.GetId(), Name: p.GetName(), ContextWindow: count(p.GetContextWindow()), MaxOutputTokens: count(p.GetMaxOutputTokens()),
		Efforts: Each(p.GetEfforts(), fromString[llm.Effort]), Images: p.GetImages(), Wire: llm.Wire(p.GetWire()),
		Price: llm.Price{Input: price.GetInput(), Output: price.GetOutput(), CacheRead: price.GetCacheRead(), CacheWrite: price.GetCacheWrite()},
	}
}
