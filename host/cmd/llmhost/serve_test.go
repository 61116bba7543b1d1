//go:build unix

package main_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// served is a running `llmhost serve`.
type served struct {
	tb      testing.TB
	url     string
	process *os.Process
	wait    func() outcome
	stderr  *bufio.Scanner
	said    string
}

func (u *user) serve(args ...string) *served {
	reader, writer, err := os.Pipe()
	must(u.tb, err)
	u.tb.Cleanup(func() { _ = reader.Close() })
	must(u.tb, reader.SetReadDeadline(time.Now().Add(time.Minute)))
	cmd := u.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	cmd.Stderr = writer
	s := &served{tb: u.tb, wait: u.start(cmd), process: cmd.Process, stderr: bufio.NewScanner(reader)}
	must(u.tb, writer.Close())
	s.url = s.await("listens on ")
	return s
}

// await reads stderr up to a phrase, and returns the rest of that line.
func (s *served) await(phrase string) string {
	s.tb.Helper()
	for s.stderr.Scan() {
		s.said += s.stderr.Text() + "\n"
		if _, rest, found := strings.Cut(s.stderr.Text(), phrase); found {
			return rest
		}
	}
	s.tb.Fatalf("%q is missing from:\n%s", phrase, s.said)
	return ""
}

func (s *served) signal(signal syscall.Signal) { must(s.tb, s.process.Signal(signal)) }

func (s *served) end() outcome {
	got := s.wait()
	got.stderr = s.said
	return got
}

// stream returns once the answer has begun. rest reads it to its end.
func (s *served) stream(model, token string) (status int, rest func() string) {
	s.tb.Helper()
	body := fmt.Sprintf(`{"model":%q,"stream":true,"messages":[{"role":"user","content":"hi"}]}`, model)
	request, err := http.NewRequestWithContext(s.tb.Context(), http.MethodPost, s.url+"/v1/chat/completions", strings.NewReader(body))
	must(s.tb, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(s.tb, err)
	s.tb.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, func() string {
		events, err := io.ReadAll(response.Body)
		must(s.tb, err)
		return string(events)
	}
}

func (s *served) status(model, token string) int {
	status, rest := s.stream(model, token)
	rest()
	return status
}

func TestServeDrainsACallThatOutlastsTheUsualGrace(t *testing.T) {
	t.Parallel()
	s := newUser(t, mock.Reply{Text: strings.Repeat("word ", 56) + "last", Gap: 100 * time.Millisecond}).serve()
	_, rest := s.stream("p/m", "")
	s.signal(syscall.SIGTERM)
	if events := rest(); !strings.Contains(events, "last") || !strings.Contains(events, `"finish_reason":"stop"`) {
		t.Errorf("the answer is not whole:\n%s", events)
	}
	s.await("draining")
	s.end().expect(t, 0, "Live routes: p", "OPENAI_BASE_URL="+s.url+"/v1", "ANTHROPIC_BASE_URL="+s.url)
}

func TestServeEndsOpenStreamsWithAnError(t *testing.T) {
	t.Parallel()
	for name, drain := range map[string]string{"at the deadline": "10ms", "on a second signal": "1h"} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, mock.Reply{Fault: mock.Stall, Text: "half"})
			s := u.serve("--drain", drain)
			_, rest := s.stream("p/m", "")
			s.signal(syscall.SIGINT)
			if s.await("draining"); drain == "1h" {
				s.signal(syscall.SIGTERM)
			}
			if events := rest(); !strings.Contains(events, `"error":`) || !strings.Contains(events, "ABORTED") || strings.Contains(events, `"finish_reason":"`) {
				t.Errorf("want an error and no finish reason:\n%s", events)
			}
			s.end().expect(t, 0)
			<-u.provider.Requests()[0].Closed
		})
	}
}

func TestServeReloadsOnHangUp(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Text: "whole"})
	s := u.serve()
	equal(t, http.StatusNotFound, s.status("fast", ""))
	u.configureWith("aliases: {fast: [p/m]}")
	s.signal(syscall.SIGHUP)
	s.await("reloaded the configuration and the plugins")
	equal(t, http.StatusOK, s.status("fast", ""))

	u.configure("providers: [")
	s.signal(syscall.SIGHUP)
	s.await("the reload rejected a change")
	equal(t, http.StatusOK, s.status("fast", ""))
	s.signal(syscall.SIGTERM)
	s.end().expect(t, 0)
}

func TestServeAsksForTheTokenAndNeverPrintsIt(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Text: "whole"})
	u.configureWith("gateway: {tokenEnv: TEST_KEY}")
	s := u.serve()
	equal(t, []int{http.StatusUnauthorized, http.StatusOK}, []int{s.status("p/m", "wrong"), s.status("p/m", key)})
	s.signal(syscall.SIGTERM)
	s.await("draining")
	s.end().expect(t, 0, `OPENAI_API_KEY="$TEST_KEY"`)
}

func TestServeRefusesToStart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// The port is out of range, so that nothing listens even if the guard is broken.
	for _, address := range []string{"0.0.0.0:99999", ":99999", "[::]:99999"} {
		u.run("serve", "--listen", address).expect(t, 2, "not a loopback address", "gateway.tokenEnv")
	}
	u.run("serve", "--listen", "9000").expect(t, 2, "host:port")
	u.run("serve", "--listen", strings.TrimPrefix(u.provider.URL, "http://")).expect(t, 2, "in use")
	u.run("serve", "--drain", "-1s").expect(t, 2, "--drain")
	u.configureWith("gateway: {tokenEnv: UNSET_TOKEN}")
	u.run("serve", "--listen", "127.0.0.1:0").expect(t, 2, "UNSET_TOKEN")
}

func TestAGatewayThatIsPausedDoesNotBlameItsPlugin(t *testing.T) {
	t.Parallel()
	s, pid := serveVictim(t)
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	time.Sleep(2500 * time.Millisecond) // A health check is now waiting.
	for range 2 {
		s.signal(syscall.SIGSTOP)
		time.Sleep(launch.HealthTimeout)
		s.signal(syscall.SIGCONT)
		time.Sleep(200 * time.Millisecond)
	}
	if err := syscall.Kill(pid, syscall.SIGCONT); err != nil {
		t.Error("the plugin was killed:", err)
	}
	s.finish().expect(t, 0)
}
