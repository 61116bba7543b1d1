package chat_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/sdk/wire/chat"
)

func TestHalvesOfACharacterAreJoinedAcrossDeltas(t *testing.T) {
	content := func(escaped string) string { return delta(`"content":"` + escaped + `"`) }
	for stream, want := range map[string]string{
		content(`a\ud83d`) + content("") + content(`\uDE00\n\ud83d`) + content(`\ude00`):                                     "stop text:a😀\n😀",
		content(`\ud83d\ude00`) + content(`\\ud83d`):                                                                         `stop text:😀\ud83d`,
		content(`\ude00a\ud83d`) + content(`b\ud83d`):                                                                        "stop text:\uFFFDa\uFFFDb\uFFFD",
		delta(`"reasoning":"\ud83d"`) + delta(`"reasoning":"\ude00","content":"a"`):                                          "stop reasoning:😀 text:a",
		delta(`"function_call":{"name":"f","arguments":"{\"\ud83d"}`) + delta(`"function_call":{"arguments":"\ude00\":1}"}`): `tool-calls f{"😀":1}`,
	} {
		if got := summary(wire(chat.Options{}).Decode(t, strings.NewReader(stream+finish("stop")))); got != want {
			t.Errorf("%s: got %q, want %q", stream, got, want)
		}
	}
}

func TestAGarbledAnswerIsEmptyDespiteItsReasoning(t *testing.T) {
	stream := delta(`"reasoning":"r"`) + event(`{"choices":[{"finish_reason":"stop","native_finish_reason":"MALFORMED_RESPONSE"}]}`)
	if got := summary(wire(chat.Options{}).Decode(t, strings.NewReader(stream))); got != "EMPTY_RESPONSE" {
		t.Errorf("got %q", got)
	}
}

func TestUnmodelledFieldsAreKept(t *testing.T) {
	stream := event(`{"id":"1","obfuscation":"x","service_tier":"auto","citations":["u"]}`) + delta(`"content":"a","annotations": [1]`) +
		delta(`"annotations":[ ]`) + delta(`"annotations":[2]`) + event(`{"service_tier":"flex","citations":null}`) + finish("stop")
	answer, err := wire(chat.Options{}).Decode(t, strings.NewReader(stream))
	if err != nil {
		t.Fatal(err)
	}
	got := string(answer.Finish.Extra.JSON) + string(answer.Message.Blocks[0].Extra.JSON)
	if want := `{"service_tier":"flex","citations":["u"]}{"annotations":[1,2]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOptionsShapeTheRequest(t *testing.T) {
	const request = `{"tools":[{"name":"f","strict":true,"cache":"long"}],"extra":{"wire":"openai-completions","json":{"store":true}},"messages":[
		{"role":"assistant","content":[{"type":"text","text":"a","extra":{"wire":"openai-completions","json":{"annotations":[1]}}},
			{"type":"tool-call","toolCall":{"id":"toolu_0123456789abcdef","name":"f"}}]},
		{"role":"user","content":[{"type":"text","text":"b","cache":"short"}]}]}`
	for pattern, options := range map[string]chat.Options{
		`"content":"a",.*"content":"No result provided"},{"role":"user","content":"b"}.*"strict":true`: {},
		`"id":"\w{9}".*"tool_call_id":"\w{9}","name":"f"`:                                              {NineCharacterCallIDs: true, ToolResultName: true},
		`"id":"call_\w{9}".*"tool_call_id":"call_\w{9}"`:                                               {MaxCallIDLength: 20},
		`provided"},{"role":"assistant","content":"[^"]+"},{"role":"user"`:                             {AssistantAfterResults: true},
		`"text":"b","cache_control":{"type":"ephemeral"}.*"ttl":"1h"`:                                  {CacheControl: true, LongCache: true},
		`"stream":true,"tools".*"name":"f","parameters"`:                                               {NoStreamOptions: true, NoStrictTools: true},
		`\],"seed":1,"store":true}$`:                                                                   {Defaults: []chat.Field{{Name: "store", Value: []byte("false")}, {Name: "seed", Value: []byte("1")}}},
	} {
		if body, err := encode(t, request, options); err != nil || !regexp.MustCompile(pattern).Match(body) {
			t.Errorf("got %s, %v; want %s", body, err, pattern)
		}
	}
}

func TestOnlyTheLastFourCacheHintsAreSent(t *testing.T) {
	marked := strings.Repeat(`{"role":"user","content":[{"type":"text","text":"a","cache":"short"}]},`, 5)
	body, err := encode(t, `{"messages":[`+strings.TrimSuffix(marked, ",")+`]}`, chat.Options{CacheControl: true})
	if got := string(body); err != nil || strings.Count(got, "cache_control") != 4 || !strings.Contains(got, `[{"role":"user","content":"a"},`) {
		t.Errorf("got %s, %v", body, err)
	}
}
