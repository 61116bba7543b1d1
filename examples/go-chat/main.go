// Command go-chat is an llmhost adapter for a chat-completions provider.
package main

import (
	"context"
	"time"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/chat"
)

const (
	name    = "go-chat"
	baseURL = "https://api.example.com/v1"
)

func main() {
	client := provider.NewClient()
	sdk.Serve(sdk.Plugin{
		Name:    name,
		Version: "0.1.0",
		Offers:  []sdk.Offer{{Route: name, KeyEnv: "GO_CHAT_API_KEY", DefaultModel: "default", BaseURL: baseURL}},
		NewAdapter: func(_ string, raw *sdk.Settings) (sdk.Adapter, error) {
			return newAdapter(client, raw)
		},
	})
}

// settings are the keys that a route takes. Any other is refused by name.
type settings struct {
	BaseURL string `json:"baseURL"`
}

type adapter struct {
	client   *provider.Client
	endpoint string
}

func newAdapter(client *provider.Client, raw *sdk.Settings) (*adapter, error) {
	s := settings{BaseURL: baseURL}
	if err := raw.Decode(&s); err != nil {
		return nil, err
	}
	base, err := provider.ParseBaseURL(s.BaseURL)
	if err != nil {
		return nil, err
	}
	return &adapter{client: client, endpoint: base.JoinPath(chat.Path).String()}, nil
}

func (a *adapter) Stream(ctx context.Context, call *sdk.Call, out *sdk.Writer) error {
	if call.Request.ReasoningEffort != "" {
		return sdk.Refuse(llm.CodeUnsupportedEffort, "%s cannot send reasoningEffort", name)
	}
	dialect := chat.Options{} // Text and function tools. Set what else your provider takes.
	body, err := chat.Encode(call.Request, dialect)
	if err != nil {
		return err
	}
	request := provider.Request{
		URL:     a.endpoint,
		Header:  provider.Bearer(call.Credential.Secret),
		Body:    body,
		Secrets: []string{call.Credential.Secret},
	}
	return a.client.Stream(ctx, request, chat.NewDecoder(out, dialect), out)
}

func (*adapter) ProviderRetryPolicy() llm.RetryOverride {
	return llm.RetryOverride{MaxRetries: new(3), InitialDelay: new(250 * time.Millisecond)}
}
