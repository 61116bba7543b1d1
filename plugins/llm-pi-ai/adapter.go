package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

// adapter serves one route: a row of the table with the user's settings laid over it.
type adapter struct {
	client    *provider.Client
	catalogue catalogue
	preset    preset
	settings  settings
	// base is nil while the user has not given the address of their account.
	base *url.URL
}

var (
	_ sdk.ModelLister   = (*adapter)(nil)
	_ sdk.ModelResolver = (*adapter)(nil)
)

func newAdapter(client *provider.Client, facts catalogue, route string, raw *sdk.Settings) (*adapter, error) {
	s, p, err := readSettings(route, raw)
	if err != nil {
		return nil, err
	}
	a := &adapter{client: client, catalogue: facts, preset: p, settings: s}
	if address := cmp.Or(s.BaseURL, p.baseURL); address != "" {
		if a.base, err = provider.ParseBaseURL(address); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *adapter) Stream(ctx context.Context, call *sdk.Call, out *sdk.Writer) error {
	try, err := a.plan(call.Request, out)
	if err != nil {
		return err
	}
	wire := try.model.Wire
	x, err := try.exchange()
	if err != nil {
		return err
	}
	request := a.request(wire, call.Credential, x.header)
	request.URL, request.Body, request.Forward = x.url, x.body, call.Request.Extra.For(wire).Headers
	request.Relay, request.Wire = x.relay, wire
	if name := a.preset.sessionHeader; name != "" && request.Header.Get(name) == "" {
		request.Header.Set(name, cmp.Or(url.PathEscape(call.Request.SessionID), rand.Text()))
	}
	return a.client.Stream(ctx, request, x.decoder, out)
}

func (a *adapter) plan(request *llm.Request, out *sdk.Writer) (*attempt, error) {
	m := a.describe(request.Model)
	base, err := a.address(m.Wire)
	if err != nil {
		return nil, err
	}
	if err := m.admit(request); err != nil {
		return nil, err
	}
	m.Images = !m.textOnly
	request.MaxTokens = cmp.Or(request.MaxTokens, a.configured(m.ID).MaxTokens)
	return &attempt{request: request, model: m, compat: a.settings.Compat, base: base, out: out}, nil
}

// address returns the prefix of a wire's endpoints.
func (a *adapter) address(wire llm.Wire) (*url.URL, error) {
	if a.base == nil {
		return nil, sdk.Refuse(llm.CodeInvalidRequest, "the route %s needs a baseURL, such as %s", a.preset.route, a.preset.accountURL)
	}
	return a.base.JoinPath(a.preset.paths[wire]), nil
}

// request adds what every request of the route carries to the wire's own headers.
func (a *adapter) request(wire llm.Wire, credential llm.Credential, own http.Header) provider.Request {
	header := make(http.Header)
	maps.Copy(header, own)
	for name, value := range a.preset.headers {
		header.Set(name, value)
	}
	for name, value := range a.settings.Headers {
		// This one is a list, whose other members the wire relies on.
		if betas := header.Values(name); strings.EqualFold(name, "Anthropic-Beta") {
			value = strings.Join(slices.Concat(betas, []string{value}), ",")
		}
		header.Set(name, value)
	}
	if credential.Secret != "" {
		name, prefix := a.keyHeader(wire)
		header.Set(name, prefix+credential.Secret)
	}
	secrets := append(slices.Collect(maps.Values(a.settings.Headers)), credential.Secret)
	return provider.Request{Header: header, Secrets: secrets, Classifier: classifier()}
}

func (a *adapter) keyHeader(wire llm.Wire) (name, prefix string) {
	switch {
	case a.preset.keyHeader != "":
		return a.preset.keyHeader, a.preset.keyPrefix
	case wire == llm.WireMessages:
		return "X-Api-Key", ""
	case wire == llm.WireGemini:
		return "X-Goog-Api-Key", ""
	default:
		return "Authorization", "Bearer "
	}
}
