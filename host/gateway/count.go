package gateway

import (
	"fmt"
	"net/http"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
)

// countTokens answers with an estimate, and asks no provider.
func (g *Handler) countTokens(w http.ResponseWriter, r *http.Request, d dialect.Dialect) {
	t := &ticket{load: &g.load}
	defer t.release()
	request, problem := g.admit(w, r, d, t)
	if problem != nil {
		refuse(w, d, *problem)
		return
	}
	writeJSON(w, http.StatusOK, fmt.Appendf(nil, `{"input_tokens":%d}`, request.EstimateTokens()))
}
