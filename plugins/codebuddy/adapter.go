package main

import (
	"context"
	"time"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/chat"
)

type adapter struct {
	client   *provider.Client
	route    string
	settings settings

	pollInterval, loginPatience time.Duration
}

var (
	_ sdk.PolicyProvider = (*adapter)(nil)
	_ sdk.Authenticator  = (*adapter)(nil)
	_ sdk.Refresher      = (*adapter)(nil)
	_ sdk.ModelLister    = (*adapter)(nil)
	_ sdk.ModelResolver  = (*adapter)(nil)
)

func newAdapter(client *provider.Client, route string, raw *sdk.Settings) (*adapter, error) {
	s, err := readSettings(raw)
	if err != nil {
		return nil, err
	}
	return &adapter{client: client, route: route, settings: s, pollInterval: time.Second, loginPatience: 10 * time.Minute}, nil
}

// ProviderRetryPolicy also retries INVALID_REQUEST, since the gateway now and then
// answers a valid request with 400. A request that really is invalid pays for that,
// so there are only two retries. The backoff stays the default.
func (a *adapter) ProviderRetryPolicy() llm.RetryOverride {
	return llm.RetryOverride{
		Mode:             llm.RetryNormal,
		MaxRetries:       new(2),
		RetryableCodes:   append(llm.DefaultRetryPolicy().RetryableCodes, llm.CodeInvalidRequest),
		BeforeOutputOnly: new(true),
	}
}

func (a *adapter) Stream(ctx context.Context, call *sdk.Call, out *sdk.Writer) error {
	account, err := a.account(call.Credential)
	if err != nil {
		return err
	}
	post := account.request("v2", chat.Path)
	if post.Body, err = encode(call.Request, a.settings.model(call.Request.Model)); err != nil {
		return err
	}
	if id := call.Request.SessionID; id != "" {
		setText(post.Header, "X-Conversation-ID", id)
	}
	post.Forward = call.Request.Extra.For(llm.WireChat).Headers
	decoder := chat.NewDecoder(out, chat.Options{NoFinishReason: !a.settings.Compat.SupportsFinishReason})
	return a.client.Stream(ctx, post, decoder, out)
}
