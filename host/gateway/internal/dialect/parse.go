package dialect

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

// CredentialKey is the member in which some proxies' clients put their credential. It never passes on.
const CredentialKey = "api_key"

// Extra returns the members of an object that are not known, for a route of the same wire, or nil.
func Extra(wire llm.Wire, object jsondoc.Value, known ...string) *llm.Extra {
	if rest := object.Rest(known...); rest != nil {
		return &llm.Extra{Wire: wire, JSON: rest}
	}
	return nil
}

// Opaque returns a whole object as something that only wire understands.
func Opaque(wire llm.Wire, object jsondoc.Value) *llm.Extra {
	return &llm.Extra{Wire: wire, JSON: object.Raw()}
}

// NeedsOwnWire notes that a route of another wire cannot serve the request, because of what name names.
func (r *Request) NeedsOwnWire(name string) {
	const enough = 16
	if len(r.OwnWireOnly) < enough && !slices.Contains(r.OwnWireOnly, name) {
		r.OwnWireOnly = append(r.OwnWireOnly, name)
	}
}

// Base64 reads binary data, with or without padding.
func Base64(v jsondoc.Value, encoded string) []byte {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil || len(data) == 0 {
		v.Fail("must be base64 data")
	}
	return data
}

// MediaAt reads a URL. A data URL becomes its data; the gateway fetches no other.
func MediaAt(v jsondoc.Value) *llm.Media {
	address := v.Required().Text()
	rest, isData := strings.CutPrefix(address, "data:")
	if !isData {
		return &llm.Media{URL: address}
	}
	header, encoded, _ := strings.Cut(rest, ",")
	mediaType, _, _ := strings.Cut(header, ";")
	if !strings.HasSuffix(header, ";base64") || mediaType == "" {
		v.Fail("must be a data URL of the form data:TYPE;base64,DATA")
	}
	return &llm.Media{Type: mediaType, Data: Base64(v, encoded)}
}

// Effort reads a reasoning effort, in OpenAI's and Anthropic's words.
func Effort(v jsondoc.Value) llm.Effort {
	effort := llm.Effort(v.Text())
	if effort == "none" {
		return llm.EffortOff
	}
	if effort != "" && !slices.Contains(Efforts(), effort) {
		v.Fail("must be none, minimal, low, medium, high, xhigh or max")
	}
	return effort
}

// Efforts lists the efforts in rising order.
func Efforts() []llm.Effort {
	return []llm.Effort{llm.EffortOff, llm.EffortMinimal, llm.EffortLow, llm.EffortMedium, llm.EffortHigh, llm.EffortXHigh, llm.EffortMax}
}
