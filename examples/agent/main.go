// Agent answers a question about the current folder, with two tools that can only read
// inside it. What they read goes to the model's provider. It uses your llmhost
// configuration, plugins and keys, and keeps the conversation for the next run.
//
//	go run ./examples/agent -m deepseek "What does this project do?"
package main

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path"
	"strings"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	pathSchema   = `{"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}`
	maxFileBytes = 64 << 10
)

type pathArgument struct{ Path string }

func main() {
	model := flag.String("m", "", "the `route/model` to ask")
	name := flag.String("session", "agent", "the conversation's `name`")
	if flag.Parse(); flag.NArg() == 0 {
		log.Fatal("usage: agent [-m MODEL] [-session NAME] QUESTION")
	}
	if err := run(*model, *name, strings.Join(flag.Args(), " ")); err != nil {
		log.Fatal(err)
	}
}

func run(model, name, question string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	root, err := os.OpenRoot(".") // Neither ".." nor a link leads out of a root.
	if err != nil {
		return err
	}
	defer root.Close()
	h, err := host.Open(host.Options{Lazy: true})
	if err != nil {
		return err
	}
	defer h.Close()
	session, err := h.OpenSession(ctx, name)
	if err != nil {
		return err
	}
	defer session.Close()

	// Send runs a tool only once the answer that calls it is whole, however often the provider fails.
	request := &llm.Request{Model: model, Messages: []llm.Message{
		llm.System("Answer from the files in the current folder. Paths are relative to it."), llm.User(question),
	}}
	result, err := session.Send(ctx, request, host.TurnOptions{
		Tools: tools(root.FS()), MaxSteps: 20,
		OnToolResult: func(call llm.ToolCall, _ llm.ToolResult) { log.Printf("%q %#q", call.Name, call.Arguments) },
	})
	if err != nil {
		return err
	}
	_, err = fmt.Println(result.Message.Text())
	return err
}

func tools(folder fs.FS) []host.Tool {
	list := func(_ context.Context, in pathArgument) (string, error) {
		entries, err := fs.ReadDir(folder, path.Clean(in.Path))
		var names strings.Builder
		for _, entry := range entries {
			fmt.Fprintln(&names, fs.FormatDirEntry(entry))
		}
		return names.String(), err
	}
	read := func(_ context.Context, in pathArgument) (string, error) {
		name := path.Clean(in.Path)
		if info, err := fs.Stat(folder, name); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
			return "", fmt.Errorf("%s is not a regular file of at most %d bytes", name, maxFileBytes)
		}
		data, err := fs.ReadFile(folder, name)
		return string(data), err
	}
	return []host.Tool{
		host.NewTool("list", "List a folder. The top one is \".\".", pathSchema, list),
		host.NewTool("read", "Read a text file.", pathSchema, read),
	}
}
