//go:build install && unix

package install_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func (c clone) testUpgrade(t *testing.T) {
	prefix := folder(t)
	c.make(t, "install", "PREFIX="+prefix)

	// The provider holds its answer until the upgrade is over.
	asked, upgraded := make(chan struct{}, 1), make(chan struct{})
	provider := mock.Start(func(mock.Request) mock.Reply {
		select {
		case asked <- struct{}{}:
		default:
		}
		<-upgraded
		return mock.Reply{Text: "Undisturbed."}
	})
	defer provider.Close()
	release := sync.OnceFunc(func() { close(upgraded) })
	defer release()

	u := newUser(t, filepath.Join(prefix, "bin"))
	u.configure(t, fmt.Sprintf("providers: {local: {plugin: llm-deepseek, baseURL: %q}}", provider.URL))
	gateway := u.serve(t)
	_, url, _ := strings.Cut(gateway.await(t, "The gateway listens on "), " on ")
	answer := make(chan string, 1)
	go func() { answer <- ask(t.Context(), url) }()
	select {
	case <-asked:
	case early := <-answer:
		t.Fatalf("the call did not reach the provider: %s", early)
	}

	c.make(t, "install", "PREFIX="+prefix, "VERSION="+newVersion)
	for range shipped() {
		gateway.await(t, "a new generation serves: version="+newVersion)
	}
	release()
	if got := <-answer; !strings.Contains(got, "Undisturbed.") {
		t.Errorf("the call in flight got %s", got)
	}
	if n := len(provider.Requests()); n != 1 {
		t.Errorf("the call took %d attempts", n)
	}
	if got := stdout(t, u.command(t, "llmhost", "--version")); !strings.Contains(got, newVersion) {
		t.Errorf("--version printed %q", got)
	}
}

// ask returns the gateway's answer, or why there is none.
func ask(ctx context.Context, url string) string {
	body := strings.NewReader(`{"model": "local/mock", "messages": [{"role": "user", "content": "Hello"}]}`)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/v1/chat/completions", body)
	if err != nil {
		return err.Error()
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return string(answer)
}

// gatewayLog is what a running gateway prints.
type gatewayLog struct {
	pipe  *os.File
	lines *bufio.Scanner
}

func (u user) serve(t *testing.T) gatewayLog {
	t.Helper()
	r, w, err := os.Pipe()
	must(t, err)
	defer w.Close()
	cmd := u.command(t, "llmhost", "serve", "--drain", "1s")
	cmd.Stdout, cmd.Stderr = w, w
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // The test's context has ended, which sent the signal.
		_ = r.Close()
		if !cmd.ProcessState.Success() {
			t.Errorf("the gateway ended with %v", cmd.ProcessState)
		}
	})
	return gatewayLog{r, bufio.NewScanner(r)}
}

// await returns the next line that has the text.
func (g gatewayLog) await(t *testing.T, text string) string {
	t.Helper()
	must(t, g.pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	for g.lines.Scan() {
		t.Log(g.lines.Text())
		if strings.Contains(g.lines.Text(), text) {
			return g.lines.Text()
		}
	}
	t.Fatalf("the gateway never said %q: %v", text, g.lines.Err())
	return ""
}
