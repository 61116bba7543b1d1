package main_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

type event struct {
	Type, Finish, Text, Reasoning string
	Attempts                      int
	ToolCalls                     []mock.ToolCall
	Failure                       struct{ Code string }
}

func events(t *testing.T, o outcome) (types []string, last event) {
	t.Helper()
	for line := range strings.Lines(o.stdout) {
		last = decode[event](t, line)
		types = append(types, last.Type)
	}
	return slices.Compact(types), last
}

func TestPipeGetsOnlyTheSuccessfulTextUnaltered(t *testing.T) {
	t.Parallel()
	const text = hostile + "\r\n答案"
	got := newUser(t, mock.Reply{Fault: mock.Cut, Text: "half"}, mock.Reply{Reasoning: "hmm", Text: text}).run("run", "hi")
	got.expect(t, 0, "TRANSPORT", "Retry 1 of 5")
	equal(t, text, got.stdout)
}

func TestJSONGivesEveryEventAndTheResultLast(t *testing.T) {
	t.Parallel()
	calls := []mock.ToolCall{{ID: "1", Name: "read", Arguments: `{"path":"a"}`}}
	got := newUser(t, mock.Reply{Fault: mock.Unavailable}, mock.Reply{Reasoning: "hmm", Text: hostile, ToolCalls: calls}).run("run", "--json", "hi")
	got.expect(t, 0, `"index":0`, `"provider":"p"`, `"maxRetries":5`)
	types, result := events(t, got)
	equal(t, event{Type: "result", Finish: "tool-calls", Text: hostile, Reasoning: "hmm", Attempts: 2, ToolCalls: calls}, result)
	equal(t, []string{"finish", "retry"}, types[:2])
	slices.Sort(types)
	equal(t, strings.Fields("block-end block-start finish reasoning-delta result retry text-delta tool-call-delta usage"), slices.Compact(types))
	equal(t, false, strings.ContainsAny(got.stdout, "\x1b\u009b\u202e"))
}

func TestEachMockFaultHasItsCodeAndNoAnswer(t *testing.T) {
	t.Parallel()
	for fault, code := range map[mock.Fault]string{
		mock.Reset: "TRANSPORT", mock.HalfToolCall: "TRANSPORT", mock.Empty: "EMPTY_RESPONSE", mock.BadJSON: "MALFORMED_RESPONSE",
		mock.ErrorIn200: "SERVER", mock.BadRequest: "INVALID_REQUEST", mock.Quota: "QUOTA", mock.Overflow: "CONTEXT_WINDOW_EXCEEDED",
	} {
		got := newUser(t, mock.Reply{Fault: fault, Text: "half"}).run("run", "--json", "hi")
		got.expect(t, 1)
		if _, result := events(t, got); result.Failure.Code != code || result.Text != "" || result.ToolCalls != nil {
			t.Errorf("%v gave %+v, want only %s", fault, result, code)
		}
	}
}

func TestFinalFailureSaysWhatToDoInPlainText(t *testing.T) {
	t.Parallel()
	got := newUser(t, mock.Reply{Fault: mock.Unauthorized, Message: hostile + key}).run("run", "--log-level", "trace", "hi")
	got.expect(t, 1, "AUTH", "HTTP 401", "request mock-1", "Check the key or login TEST_KEY", "llmhost login p")
	equal(t, "", got.stdout)
	equal(t, false, strings.ContainsAny(got.stderr, "\x1b\a\u009b\u202e"))
}

func TestInputsBecomeMessages(t *testing.T) {
	t.Parallel()
	const request = "\ufeff{\r\n" + `"model":"p/other","messages":[{"role":"user","content":[{"type":"text","text":"filed"}]}]}` + "\r\n"
	type message struct{ Role, Content string }
	type body struct {
		Model    string
		Messages []message
	}
	file := newUser(t).write("request.json", request)
	for name, c := range map[string]struct {
		stdin string
		args  []string
		want  body
	}{
		"words and stdin":  {"\ufeffpiped\n", []string{"two", "words"}, body{"m", []message{{"user", "two words\n\npiped\n"}}}},
		"UTF-16":           {"\xff\xfeh\x00i\x00", nil, body{"m", []message{{"user", "hi"}}}},
		"request on stdin": {request, []string{"--request", "-"}, body{"other", []message{{"user", "filed"}}}},
		"request and flags": {"", []string{"--request", file, "-m", "p/x", "--system", "be brief"},
			body{"x", []message{{"system", "be brief"}, {"user", "filed"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, mock.Reply{Text: "ok"})
			u.stdin = c.stdin
			u.run(append([]string{"run"}, c.args...)...).expect(t, 0)
			equal(t, c.want, decode[body](t, string(u.provider.Requests()[0].Body)))
		})
	}
}

func TestWrongUsageIsNamedAndAsksNobody(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, c := range []struct{ args, stdin, want string }{
		{"run", " \n", "there is no prompt"},
		{"run", "\x89PNG", "stdin: is not UTF-8"},
		{"run", strings.Repeat("a", 64<<20+1), "limit of 64 MiB"},
		{"run --request -", "{\n\"mesages\":[]}", `line 2: unknown field "mesages"`},
		{"run --request -", `[]`, "the request cannot be a JSON array"},
		{"run --request -", `{"messages":[`, "ends before the request's closing brace"},
		{"run --request -", "{\n,}", "line 2"},
		{"run --request -", `{"maxTokens":"9"}`, "maxTokens cannot be a JSON string"},
		{"run --request -", `{} {}`, "more after"},
		{"run --request -", `{"messages":[{"role":"robot"}]}`, "messages[0].role"},
		{"run --request -", "", "is empty"},
		{"run --request absent.json", "", "absent.json"},
		{"run --config absent.yaml hi", "", "absent.yaml"},
		{"run --timeout -1s hi", "", "negative"},
		{"run --log-level loud hi", "", "loud"},
		{"rnu", "", "Did you mean this? run"},
		{"mock --faults fire", "", `unknown fault "fire"`},
		{"mock --rate 2", "", "between 0 and 1"},
	} {
		u.stdin = c.stdin
		got := u.run(strings.Fields(c.args)...)
		got.expect(t, 2, c.want)
		equal(t, "", got.stdout)
	}
	equal(t, 0, len(u.provider.Requests()))
}

func TestTimeoutEndsAStalledCallOrAnEndlessStdin(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.Stall})
	endless, keptOpen, err := os.Pipe()
	must(t, err)
	defer endless.Close()
	defer keptOpen.Close()
	for _, stdin := range []io.Reader{nil, endless} {
		cmd := u.command("run", "--json", "--timeout", "200ms", "hi")
		cmd.Stdin = stdin
		got := u.start(cmd)()
		got.expect(t, 1, "--timeout of 200ms")
		_, result := events(t, got)
		equal(t, "aborted", result.Finish)
	}
}

func TestClosedStdoutEndsTheCallQuietly(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.Stall, Text: "never ends"})
	reader, writer, err := os.Pipe()
	must(t, err)
	defer writer.Close()
	must(t, reader.Close())
	cmd := u.command("run", "--json", "hi")
	cmd.Stdout = writer
	got := u.start(cmd)()
	got.expect(t, 0)
	equal(t, "", got.stderr)
}

// BenchmarkColdRun times a whole process: start, plugin start, one call, exit.
func BenchmarkColdRun(b *testing.B) {
	for _, state := range []string{"known plugins", "first run"} {
		b.Run(state, func(b *testing.B) {
			u := newUser(b, mock.Reply{Text: "ok"})
			u.run("run", "hi").expect(b, 0)
			for b.Loop() {
				if state == "first run" {
					must(b, os.RemoveAll(filepath.Join(u.home, "state")))
				}
				equal(b, "ok", u.run("run", "hi").stdout)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
		})
	}
}
