package host_test

import (
	"iter"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/internal/protocol"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestAStreamThatNobodyReadsHoldsUpNoOther(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	f, _ := withProvider(t, quick, mock.Reply{Text: strings.Repeat(large+" ", 8)}, mock.Reply{Text: large})
	next, stop := iter.Pull2(f.open().Stream(t.Context(), ask("p/m", "hello")))
	defer stop()
	_, err, _ := next()
	must(t, err)
	equal(t, "the other answer is whole", f.answer("p/m") == large, true)
}

func TestARequestOverTheMessageLimitIsInvalid(t *testing.T) {
	f, _ := withProvider(t, quick, mock.Reply{Text: "fine"})
	request, mebibyte := &llm.Request{Model: "p/m"}, llm.User(strings.Repeat("x", 1<<20))
	for range protocol.MaxMessageBytes >> 20 {
		request.Messages = append(request.Messages, mebibyte)
	}
	_ = wantFailure(t, f.open().finish(request).Failure, llm.CodeInvalidRequest)
	equal(t, "the next call", f.answer("p/m"), "fine")
}
