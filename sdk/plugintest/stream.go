package plugintest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const (
	madeUpKey = "made-up-0123456789abcdef"
	// sample has what careless decoders lose: several bytes to a character, quotes, line breaks and outer spaces.
	sample      = " Grüße, 世界 🌍: \"one\"\ndata: two \\ three. "
	grammarMend = "Open a block before its deltas and end it before a normal finish. Send at most one usage, and one finish, last."
	// maxAnswerBytes stops a plugin that sends without end.
	maxAnswerBytes = 1 << 20
)

func (c *checker) request(prompt string, tools ...llm.Tool) *pb.StreamRequest {
	return &pb.StreamRequest{
		Route:      c.route(),
		Request:    protocol.RequestToProto(&llm.Request{Model: c.model(), Messages: []llm.Message{llm.User(prompt)}, Tools: tools}),
		Credential: protocol.CredentialToProto(llm.Credential{ID: "check", Secret: madeUpKey}),
	}
}

// ask makes one attempt. The error is an [*llm.Failure] only if the plugin reported
// one as the contract says.
func (c *checker) ask(ctx context.Context, prompt string, tools ...llm.Tool) (*llm.Answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.process.Stream(ctx, c.request(prompt, tools...))
	var assembler llm.Assembler
	for size := 0; err == nil; {
		var batch *pb.StreamResponse
		batch, err = stream.Recv()
		for _, p := range batch.GetChunks() {
			chunk := protocol.ChunkFromProto(p)
			if size += 1 + len(chunk.Text); size > maxAnswerBytes {
				return nil, errors.New("it sent far more than the provider did")
			}
			if chunk.Kind == "" {
				continue
			}
			if err := assembler.Add(chunk); err != nil {
				// Not wrapped, since it may hold a failure that was not reported properly.
				return nil, mendable{errors.New("it broke the grammar: " + err.Error()), grammarMend}
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, c.callFailed(ctx, "Stream", err)
	}
	return assembler.Answer()
}

// expectText asks, and compares the answer with what the provider said.
func (c *checker) expectText(ctx context.Context, prompt, want string) error {
	answer, err := c.ask(ctx, prompt)
	if err != nil {
		return err
	}
	if got := answer.Message.Text(); got != want || answer.Finish.Reason != llm.FinishStop {
		return fmt.Errorf("it gave %.200q and the finish %s for the provider's %q and stop", got, answer.Finish.Reason, want)
	}
	return nil
}

func (c *checker) relaysText(ctx context.Context) error {
	c.provider.play(mock.Sequence(mock.Reply{Text: sample}))
	err := c.expectText(ctx, "Say something.", sample)
	if c.provider.requests() > 0 {
		return cmp.Or(c.askedOnce(), err)
	}
	if failure, ok := errors.AsType[*llm.Failure](err); ok && failure.Status() == http.StatusNotFound {
		c.noProvider = skipped(shorten("the mock provider does not speak this route's API: " + failure.Message()))
		return c.noProvider
	}
	c.noProvider = skipped("its requests do not reach the mock provider")
	return mendable{
		fmt.Errorf("no request reached the mock provider: %w", cmp.Or(err, errors.New("it answered by itself"))),
		"Send each request to the route's baseURL. If the route needs more settings or another model, give them to the check.",
	}
}

func (c *checker) askedOnce() error {
	if n := c.provider.requests(); n != 1 {
		return mendable{
			fmt.Errorf("it made %d requests to the provider in one attempt", n),
			"Make exactly one request, and turn off your HTTP library's retries. Report the failure; the host decides whether to try again.",
		}
	}
	return nil
}

func (c *checker) relaysToolCall(ctx context.Context) error {
	want := llm.ToolCall{ID: "call_7", Name: "get_weather", Arguments: `{"city": "Zürich",  "days": 2}`}
	c.provider.play(func(r mock.Request) mock.Reply {
		if !bytes.Contains(r.Body, []byte(want.Name)) {
			return mock.Reply{Fault: mock.BadRequest, Message: "The request that reached the provider lacks the tool."}
		}
		return mock.Reply{ToolCalls: []mock.ToolCall{{ID: want.ID, Name: want.Name, Arguments: want.Arguments}}}
	})
	answer, err := c.ask(ctx, "Will it rain?", llm.Tool{
		Name: want.Name, Description: "Gives a forecast.",
		Schema: []byte(`{"type":"object","properties":{"city":{"type":"string"},"days":{"type":"integer"}}}`),
	})
	if failure, ok := errors.AsType[*llm.Failure](err); ok && failure.Code() == llm.CodeUnsupportedOption {
		return skipped(shorten("it refuses tools, as it may: " + failure.Message()))
	}
	if err != nil {
		return err
	}
	var calls []llm.ToolCall
	for _, block := range answer.Message.Blocks {
		if block.ToolCall != nil {
			calls = append(calls, *block.ToolCall)
		}
	}
	if !slices.Equal(calls, []llm.ToolCall{want}) {
		return fmt.Errorf("it gave the calls %+v for the provider's %+v", calls, want)
	}
	return nil
}

// cancels waits for the first chunk of output, so that the plugin is reading a silent body.
func (c *checker) cancels(ctx context.Context) error {
	arrived := make(chan mock.Request, 1)
	c.provider.play(func(r mock.Request) mock.Reply {
		if r.Number == 1 {
			arrived <- r
		}
		return mock.Reply{Fault: mock.Stall, Text: sample}
	})
	if err := c.leaveAtFirstOutput(ctx); err != nil {
		return err
	}
	if err := c.askedOnce(); err != nil {
		return err
	}
	select {
	case <-(<-arrived).Closed:
	case <-ctx.Done():
		return fmt.Errorf("the provider's connection was still open when %w", context.Cause(ctx))
	}
	return c.isHealthy(ctx) // Dying closes the connection too.
}

func (c *checker) leaveAtFirstOutput(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.process.Stream(ctx, c.request("Say something."))
	for err == nil {
		var batch *pb.StreamResponse
		batch, err = stream.Recv()
		if slices.ContainsFunc(batch.GetChunks(), func(p *pb.Chunk) bool { return protocol.ChunkFromProto(p).IsOutput() }) {
			return nil
		}
	}
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return mendable{errors.New("it relayed none of the text of an unfinished answer"), "Send each delta as it comes. Do not wait for the provider's whole answer."}
	}
	return c.callFailed(ctx, "Stream", err)
}

func (c *checker) takesLargeRequest(ctx context.Context) error {
	prompt := strings.Repeat("large ", 1<<20)
	c.provider.play(func(r mock.Request) mock.Reply {
		if !bytes.Contains(r.Body, []byte(strings.TrimSpace(prompt))) {
			return mock.Reply{Fault: mock.BadRequest, Message: "The request that reached the provider lacks a part of the prompt."}
		}
		return mock.Reply{Text: sample}
	})
	return c.expectText(ctx, prompt, sample)
}

// streamsConcurrently answers no request until all have come, each with its own prompt.
func (c *checker) streamsConcurrently(ctx context.Context) error {
	const streams = 32
	marker, together := regexp.MustCompile(`stream-\d+`), make(chan struct{})
	answerTo := func(prompt string) string { return strings.Repeat(prompt+" ", 8) }
	c.provider.play(func(r mock.Request) mock.Reply {
		if r.Number == streams {
			close(together)
		}
		select {
		case <-together:
			return mock.Reply{Text: answerTo(string(marker.Find(r.Body)))}
		case <-r.Closed:
			return mock.Reply{Fault: mock.Cut}
		}
	})
	// The calls outlive the deadline until they are counted, since ending one lets a queued one through.
	calls, end := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer end()
	done := make(chan error, streams)
	for i := range streams {
		prompt := fmt.Sprint("stream-", i)
		running.Go(func() { done <- c.expectText(calls, prompt, answerTo(prompt)) })
	}
	for range streams {
		select {
		case err := <-done:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return fmt.Errorf("%d of %d requests had reached the provider when %w", c.provider.requests(), streams, context.Cause(ctx))
		}
	}
	return nil
}
