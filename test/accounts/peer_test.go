package accounts_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	roleEnv         = "ACCOUNTS_TEST_ROLE"
	callsPerProcess = 25
)

func playRole(role string) error {
	h, err := host.Open(host.Options{Lazy: true})
	if err != nil {
		return err
	}
	defer h.Close()
	if role == "caller" {
		return callOnCue(context.Background(), h)
	}
	return saveForEver(context.Background(), h)
}

// callOnCue makes its calls when stdin ends.
func callOnCue(ctx context.Context, h *host.Host) error {
	h.Routes(ctx) // Starts the plugins.
	fmt.Println("ready")
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	fmt.Println("calling")
	return callAtOnce(ctx, h, callsPerProcess)
}

// saveForEver prints the id of each key once it is stored.
func saveForEver(ctx context.Context, h *host.Host) error {
	for i := 0; ; i++ {
		saved, err := h.SaveKey(ctx, "deepseek", fmt.Sprintf("%s-%d-%d", secretMark, os.Getpid(), i))
		if err != nil {
			return err
		}
		fmt.Println(saved.ID)
	}
}

func call(ctx context.Context, h *host.Host) (host.Result, error) {
	result, err := h.Call(ctx, &llm.Request{Messages: []llm.Message{llm.User("hi")}}, host.CallOptions{})
	if err == nil && result.Message.Text() != answer {
		err = fmt.Errorf("the answer was %q", result.Message.Text())
	}
	return result, err
}

func callAtOnce(ctx context.Context, h *host.Host, n int) error {
	errs := make([]error, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { _, errs[i] = call(ctx, h) })
	}
	calls.Wait()
	return errors.Join(errs...)
}
