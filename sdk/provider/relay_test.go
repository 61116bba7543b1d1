package provider_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/chat"
)

func TestRelaysOnlyHeadersWithThePrefixAndNoSecret(t *testing.T) {
	t.Parallel()
	for _, status := range []int{200, 429} {
		testRelay(t, status)
	}
}

func testRelay(t *testing.T, status int) {
	client, request := serve(t, reply(status, closed, "Anthropic-Left", "7", "Anthropic-Echo", "sk-secret", "Set-Cookie", "a=b"))
	request.Relay, request.Wire, request.Secrets = "anthropic-", llm.WireMessages, []string{"sk-secret"}
	var got *llm.Extra
	sdk.Run(func(batch []llm.Chunk) error {
		for _, c := range batch {
			if c.Info != nil {
				got = c.Info.Extra
			}
		}
		return nil
	}, func(out *sdk.Writer) error {
		return client.Stream(t.Context(), request, chat.NewDecoder(out, chat.Options{}), out)
	})
	want := &llm.Extra{Wire: llm.WireMessages, Headers: []llm.Header{{Name: "anthropic-echo", Value: "[redacted]"}, {Name: "anthropic-left", Value: "7"}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(status, diff)
	}
}
