package llm

// Model holds what is known of a model. Zero values mean unknown.
type Model struct {
	ID              string   `json:"id"`
	Name            string   `json:"name,omitempty"`
	ContextWindow   int      `json:"contextWindow,omitempty"`
	MaxOutputTokens int      `json:"maxOutputTokens,omitempty"`
	Efforts         []Effort `json:"efforts,omitempty"`
	Images          bool     `json:"images,omitempty"`
	Price           Price    `json:"price,omitzero"`
	// Wire is the API that the route speaks for this model.
	Wire Wire `json:"wire,omitempty"`
}

// Price is in US dollars per million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// Cost is the price of u, in US dollars.
func (p Price) Cost(u Usage) float64 {
	return (p.Input*float64(u.InputTokens) + p.Output*float64(u.OutputTokens) +
		p.CacheRead*float64(u.CacheReadTokens) + p.CacheWrite*float64(u.CacheWriteTokens)) / 1e6
}
