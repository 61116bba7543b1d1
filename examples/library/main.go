// Library makes one call from Go, through the real plugins, to a local provider
// that cuts its first answer short. It needs no key.
//
//	make build && go run ./examples/library
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	answer := mock.Reply{Text: "Light scatters off the air, and blue light scatters most."}
	provider := mock.Start(mock.Sequence(answer.Spoil(mock.Cut), answer))
	defer provider.Close()

	dir, err := os.MkdirTemp("", "llmhost-example")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	configFile := filepath.Join(dir, "llmhost.yaml")
	config := fmt.Sprintf("providers: {local: {plugin: llm-deepseek, baseURL: %q}}", provider.URL)
	if err := os.WriteFile(configFile, []byte(config), 0o600); err != nil {
		return err
	}

	h, err := host.Open(host.Options{ConfigFile: configFile, PluginDirs: []string{"bin/plugins"}, StateDir: dir})
	if err != nil {
		return err
	}
	defer h.Close()

	request := &llm.Request{Model: "local/mock", Messages: []llm.Message{llm.User("Why is the sky blue?")}}
	result, err := h.Call(ctx, request, host.CallOptions{OnEvent: func(event host.Event) error {
		if event.Retry != nil {
			fmt.Printf("retry %d in %v, after %v\n", event.Retry.Number, event.Retry.Delay, event.Retry.Failure)
		}
		return nil
	}})
	if err != nil {
		return err
	}
	fmt.Println(result.Message.Text())
	return nil
}
