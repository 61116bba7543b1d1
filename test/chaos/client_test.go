//go:build chaos && linux

package chaos_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// content is what a client was given. A tool call is its name and its arguments.
type content struct {
	text, reasoning string
	toolCalls       []string
}

// ending is how a call went, as its client saw it.
type ending struct {
	content
	id, code              string
	at                    time.Time
	endings               int
	finished, afterEnding bool
	err                   error
}

// make keeps a hundred calls in flight until all have ended.
func (g *gateway) make(calls []*call) {
	var clients sync.WaitGroup
	places := make(chan struct{}, concurrency)
	for _, c := range calls {
		places <- struct{}{}
		clients.Go(func() {
			c.got.err, c.got.at = g.ask(c), time.Now()
			<-places
		})
	}
	clients.Wait()
}

func (g *gateway) ask(c *call) error {
	const messages = `"messages":[{"role":"user","content":%q}]`
	path, rest := "/v1/chat/completions", messages+`,"tools":[{"type":"function","function":{"name":"save"}}]`
	switch c.dialect {
	case "responses":
		path, rest = "/v1/responses", `"input":%q,"tools":[{"type":"function","name":"save"}]`
	case "messages":
		path, rest = "/v1/messages", messages+`,"max_tokens":999,"tools":[{"name":"save","input_schema":{"type":"object"}}]`
	}
	body := fmt.Sprintf(`{"model":"%s/mock","stream":%t,`+rest+`}`, c.route.name, c.delivery != "unstreamed", fmt.Sprint(promptStart, c.number))
	request, err := http.NewRequestWithContext(g.t.Context(), http.MethodPost, g.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	if c.delivery == "atomic" {
		request.Header.Set("X-Llmhost-Delivery", "atomic")
	}
	response, err := g.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.got.id = response.Header.Get("X-Llmhost-Call-Id")
	if response.Header.Get("Content-Type") != "text/event-stream" {
		whole, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		return c.got.read(whole)
	}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && (data != "[DONE]" || !c.got.finished) {
			if err := c.got.read([]byte(data)); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

// event is an event or a whole response, of any dialect. It shares no code with the gateway.
type event struct {
	Type, Object, Status string
	Error                *problem
	Response             struct{ Error problem }
	Choices              []struct {
		Delta, Message chatMessage
		FinishReason   string `json:"finish_reason"`
	}
	Delta           json.RawMessage
	Item            part
	ContentBlock    part `json:"content_block"`
	Output, Content []part
}

type problem struct {
	Code string `json:"llmhost_code"`
}

type chatMessage struct {
	Content   string
	Reasoning string                    `json:"reasoning_content"`
	ToolCalls []struct{ Function part } `json:"tool_calls"`
}

// part is an item, a block or a delta.
type part struct {
	Type, Text, Thinking, Name, Arguments string
	Input                                 json.RawMessage
	PartialJSON                           string `json:"partial_json"`
	Content, Summary                      []part
}

func (e *ending) read(data []byte) error {
	var v event
	if err := json.Unmarshal(data, &v); err != nil {
		return fmt.Errorf("%w: %s", err, data)
	}
	e.afterEnding = e.afterEnding || e.endings > 0
	var delta part
	_ = json.Unmarshal(v.Delta, &delta.Text) // It is a string for Responses, and an object for Messages.
	_ = json.Unmarshal(v.Delta, &delta)

	switch {
	case v.Error != nil:
		e.endings, e.code = e.endings+1, v.Error.Code
	case v.Type == "response.failed":
		e.endings, e.code = e.endings+1, v.Response.Error.Code
	case strings.HasPrefix(v.Type, "response.reasoning") && strings.HasSuffix(v.Type, ".delta"):
		e.reasoning += delta.Text
	case v.Type == "response.output_item.done" && v.Item.Type == "function_call":
		e.add(v.Item)
	case v.Type == "content_block_start":
		v.ContentBlock.Input = nil
		e.add(v.ContentBlock)
	case v.Type == "response.output_text.delta", v.Type == "content_block_delta":
		e.add(delta)
	case v.Type == "response.completed", v.Type == "message_stop", v.Type == "message", v.Object == "response" && v.Status == "completed":
		e.add(append(v.Output, v.Content...)...)
		e.endings, e.finished = e.endings+1, true
	}
	for _, choice := range v.Choices {
		for _, m := range []chatMessage{choice.Delta, choice.Message} {
			e.add(part{Text: m.Content, Thinking: m.Reasoning})
			for _, call := range m.ToolCalls {
				e.add(call.Function)
			}
		}
		if choice.FinishReason != "" {
			e.endings, e.finished = e.endings+1, true
		}
	}
	return nil
}

func (c *content) add(parts ...part) {
	for _, p := range parts {
		switch {
		case p.Name != "":
			c.toolCalls = append(c.toolCalls, p.Name+p.Arguments+string(p.Input))
		case p.PartialJSON != "" && len(c.toolCalls) > 0:
			c.toolCalls[len(c.toolCalls)-1] += p.PartialJSON
		case p.Type == "reasoning":
			for _, thought := range append(p.Summary, p.Content...) {
				c.reasoning += thought.Text
			}
		default:
			c.text, c.reasoning = c.text+p.Text, c.reasoning+p.Thinking
			c.add(p.Content...)
		}
	}
}
