// Caller is a program of another module. It makes a call through its own middleware and plugin.
package main

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

func main() {
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(prompt string) error {
	h, err := host.Open(host.Options{Middleware: []host.Middleware{polite}})
	if err != nil {
		return err
	}
	defer h.Close()
	request := &llm.Request{Model: "shout/loud", Messages: []llm.Message{llm.User(prompt)}}
	result, err := h.Call(context.Background(), request, host.CallOptions{})
	if err != nil {
		return err
	}
	fmt.Println(result.Message.Text())
	return nil
}

func polite(next host.StreamFunc) host.StreamFunc {
	return func(ctx context.Context, request *llm.Request) iter.Seq2[llm.Chunk, error] {
		request.Messages[0] = llm.User(request.Messages[0].Text() + ", please")
		return next(ctx, request)
	}
}
