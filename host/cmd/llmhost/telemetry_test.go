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

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func (s *served) scrape(token string) (status int, text string) {
	s.tb.Helper()
	request, err := http.NewRequestWithContext(s.tb.Context(), http.MethodGet, s.url+"/metrics", nil)
	must(s.tb, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(s.tb, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.tb, err)
	return response.StatusCode, string(body)
}

// finish ends the gateway, and returns all that it wrote.
func (s *served) finish() outcome {
	s.signal(syscall.SIGTERM)
	for s.stderr.Scan() {
		s.said += s.stderr.Text() + "\n"
	}
	return s.end()
}

func TestMetricsCountCallsAndObeyTheToken(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.ServerError}, mock.Reply{Text: "whole"}, mock.Reply{Fault: mock.Stall, Text: "half"})
	u.configureWith("gateway: {tokenEnv: TEST_KEY}")
	s := u.serve("--drain", "0s")
	refused, _ := s.scrape("wrong")
	equal(t, []int{http.StatusUnauthorized, http.StatusOK, http.StatusNotFound, http.StatusBadRequest},
		[]int{refused, s.status("p/m", key), s.status("junk/m", key), s.status(strings.Repeat("m", 600), key)})
	s.stream("p/m", key)
	_, text := s.scrape(key)
	outcome{stdout: text}.expect(t, 0,
		`llmhost_calls_total{outcome="recovered",route="p"} 1`, `llmhost_calls_total{outcome="failed",route="other"} 1`,
		`llmhost_attempts_total{code="SERVER",route="p"} 1`, `llmhost_attempts_total{code="OK",route="p"} 1`,
		`llmhost_retries_total{kind="retry",route="p"} 1`, `llmhost_tokens_total{model="m",route="p",type="output"}`,
		`llmhost_time_to_first_chunk_seconds_count{model="m",route="p"} 1`, `llmhost_call_duration_seconds_count{route="p"} 1`,
		`llmhost_requests_refused_total{status="401"} 1`, `llmhost_requests_refused_total{status="400"} 1`,
		`llmhost_calls_in_flight 1`, `llmhost_plugin_up{plugin="llm-deepseek"} 1`, `llmhost_plugin_restarts_total{plugin="llm-retry"} 0`,
		`llmhost_journal_records_lost_total 0`, `go_goroutines`)
	s.finish().expect(t, 0, "call recovered", "call failed")
}

// serveVictim starts a gateway with a plugin named victim, for the test to signal.
func serveVictim(t *testing.T) (s *served, pid int) {
	t.Helper()
	u := newUser(t)
	folder := programs.Folder(t, "llm-deepseek")
	script := fmt.Sprintf("#!/bin/sh\necho my pid is $$ >&2\nexec %q\n", programs.Path("llm-retry"))
	must(t, os.WriteFile(folder+"/victim", []byte(script), 0o700))
	u.env = append(u.env, "LLMHOST_PLUGINS_DIR="+folder)
	s = u.serve()
	_, said, _ := strings.Cut(s.said, "victim: my pid is ")
	_, err := fmt.Sscan(said, &pid)
	must(t, err)
	return s, pid
}

func TestAScrapeAsksNoPluginAndCountsItsRestart(t *testing.T) {
	t.Parallel()
	s, pid := serveVictim(t)
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	_, frozen := s.scrape("")
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	s.await("victim: my pid is")
	_, restarted := s.scrape("")
	outcome{stdout: frozen}.expect(t, 0, `llmhost_plugin_restarts_total{plugin="victim"} 0`)
	outcome{stdout: restarted}.expect(t, 0, `llmhost_plugin_restarts_total{plugin="victim"} 1`)
	s.finish().expect(t, 0)
}

type logLine struct {
	Time      time.Time `json:"@timestamp"`
	Level     string    `json:"@level"`
	Module    string    `json:"@module"`
	Message   string    `json:"@message"`
	ID        string
	Route     string
	Code      string
	RequestID string
	Error     string
}

// logLines fails unless every line is JSON with a time. It returns the last line with each message.
func logLines(t *testing.T, text string) map[string]logLine {
	t.Helper()
	lines := make(map[string]logLine)
	for text := range strings.Lines(text) {
		line := decode[logLine](t, text)
		if lines[line.Message] = line; line.Time.IsZero() {
			t.Errorf("no time in %s", text)
		}
	}
	return lines
}

func TestServeLogsOnlyJSONWhenAsked(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.ServerError}, mock.Reply{Text: "whole"}, mock.Reply{Text: "whole"}, mock.Reply{Fault: mock.BadRequest})
	folder := programs.Folder(t, "llm-deepseek", "llm-retry")
	must(t, os.WriteFile(folder+"/talker", []byte("#!/bin/sh\necho 'I \"talk\"' >&2\nexit 1\n"), 0o700))
	u.env = append(u.env, "LLMHOST_PLUGINS_DIR="+folder, "LLMHOST_LOG_FORMAT=json")

	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	must(t, reader.SetReadDeadline(time.Now().Add(time.Minute)))
	cmd := u.command("serve", "--listen", "127.0.0.1:0")
	cmd.Stderr = writer
	s := &served{tb: t, wait: u.start(cmd), process: cmd.Process, stderr: bufio.NewScanner(reader)}
	must(t, writer.Close())
	s.await("the gateway is listening")
	s.url = "http://" + decode[struct{ Address string }](t, s.stderr.Text()).Address

	equal(t, []int{http.StatusOK, http.StatusOK, http.StatusBadRequest}, []int{s.status("p/m", ""), s.status("p/m", ""), s.status("p/m", "")})
	got := s.finish()
	got.expect(t, 0)
	lines := logLines(t, got.stderr)
	equal(t, "talker", lines[`I "talk"`].Module)
	equal(t, logLine{}, lines["call answered"])
	for message, want := range map[string][]string{"call recovered": {"info", "p", "SERVER"}, "call failed": {"warn", "p", "INVALID_REQUEST"}} {
		line := lines[message]
		if equal(t, want, []string{line.Level, line.Route, line.Code}); line.ID == "" || line.RequestID == "" {
			t.Errorf("an id is missing from %+v", line)
		}
	}
}

func TestServeLogsAnAnswerAtDebug(t *testing.T) {
	t.Parallel()
	s := newUser(t, mock.Reply{Text: "whole"}).serve("--log-level", "debug")
	equal(t, http.StatusOK, s.status("p/m", ""))
	s.finish().expect(t, 0, "[DEBUG] call answered: id=")
}

func TestWhyServeCannotStartIsJSONToo(t *testing.T) {
	t.Parallel()
	got := newUser(t).run("serve", "--log-format", "json", "--listen", "9000")
	got.expect(t, 2, "host:port")
	equal(t, "error", logLines(t, got.stderr)["the gateway cannot start"].Level)
}

func TestAnUnknownLogFormatIsRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("version", "--log-format", "xml").expect(t, 2, "not text or json")
	u.env = append(u.env, "LLMHOST_LOG_FORMAT=xml")
	u.run("version").expect(t, 2, "LLMHOST_LOG_FORMAT")
	u.run("version", "--log-format", "text").expect(t, 0)
}
