package host_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestAPromptThatAProviderQuotesStaysOutOfTheJournal(t *testing.T) {
	const long, short = "Dear doctor, my private complaint is this: it hurts.", "private words"
	echo := "bad input '" + long[6:40] + "…' near " + short + " and " + short
	f, _ := withProvider(t, quick, mock.Reply{Fault: "500", Message: echo}, mock.Reply{Fault: mock.BadRequest, Message: echo})
	f.options.Journal = true
	request := &llm.Request{Model: "p/m", Messages: []llm.Message{llm.User(long), llm.User(short)}}
	result, err := f.open().Call(t.Context(), request, host.CallOptions{})
	_ = wantFailure(t, err, llm.CodeInvalidRequest, echo)

	var record []byte
	eventually(t, "the call's end is on record", func() bool {
		timeline, _ := f.Journal().Timeline(t.Context(), result.ID)
		record, err = json.Marshal(timeline)
		return timeline.Outcome == result.Outcome()
	})
	must(t, err)
	wantText(t, string(record), "llm/retry", "bad input '[prompt]…' near [prompt] and [prompt]")
	equal(t, "the prompt is on record", strings.Contains(string(record), "private"), false)
}
