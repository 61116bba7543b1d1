package sessions_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// writerVariable names a fixture's folder, and turns the test binary into a writer.
const writerVariable = "SESSIONS_TEST_WRITER"

// whole makes a text that shows if any of it is missing.
func whole(id string) string { return id + strings.Repeat(" and so on", 20) + " end of " + id }

// write takes turns until it is killed. It prints "ran ID" as a tool starts, and
// "stored ID" for each message that the session has acknowledged.
func write(dir string) error {
	go func() { // It must not outlive the test.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	h, err := openHost(dir)
	if err != nil {
		return err
	}
	session, err := h.OpenSession(context.Background(), os.Args[1])
	if err != nil {
		return err
	}
	look := host.NewTool("look", "", `{"type":"object"}`, func(_ context.Context, input struct{ ID string }) (string, error) {
		fmt.Println("ran", input.ID)
		time.Sleep(2 * time.Millisecond) // Room for a kill between the effect and its record.
		return whole("result-" + input.ID), nil
	})
	for n := 0; ; n++ {
		prompt := fmt.Sprint("prompt-", os.Getpid(), "-", n)
		result, err := session.Send(context.Background(), &llm.Request{Messages: []llm.Message{llm.User(whole(prompt))}}, host.TurnOptions{
			Tools:        []host.Tool{look},
			CallOptions:  host.CallOptions{OnAttempt: func(int, host.Attempt) { fmt.Println("stored", prompt) }},
			OnToolResult: func(_ llm.ToolCall, r llm.ToolResult) { fmt.Println("stored", strings.Fields(r.Text())[0]) },
		})
		if err != nil {
			return err
		}
		fmt.Println("stored", strings.Fields(result.Message.Text())[0])
	}
}

// agent calls two tools after a prompt, and answers after their results.
func agent(r mock.Request) mock.Reply {
	if bytes.LastIndex(r.Body, []byte("result-")) > bytes.LastIndex(r.Body, []byte("prompt-")) {
		return text(whole(fmt.Sprint("answer-", r.Number)))
	}
	reply := calls(fmt.Sprint("a", r.Number), fmt.Sprint("b", r.Number))
	for i, call := range reply.ToolCalls {
		reply.ToolCalls[i].Arguments = fmt.Sprintf(`{"ID":%q}`, call.ID)
	}
	return reply
}

// killWriter lets a writer print some lines, calls meanwhile, kills it, and returns all that it printed.
func (f *fixture) killWriter(name string, lines int, meanwhile func()) (printed []string) {
	f.t.Helper()
	self, err := os.Executable()
	must(f.t, err)
	cmd := exec.CommandContext(f.t.Context(), self, name)
	cmd.Env, cmd.Stderr = append(os.Environ(), writerVariable+"="+f.dir), os.Stderr
	_, err = cmd.StdinPipe()
	must(f.t, err)
	stdout, err := cmd.StdoutPipe()
	must(f.t, err)
	must(f.t, cmd.Start())
	for scanner := bufio.NewScanner(stdout); scanner.Scan(); {
		if printed = append(printed, scanner.Text()); len(printed) == lines {
			meanwhile()
			must(f.t, cmd.Process.Kill())
		}
	}
	if err := cmd.Wait(); len(printed) < lines {
		f.t.Fatalf("the writer ended by itself: %v", err)
	}
	return printed
}

func TestAKilledWriterLosesNothingThatItAcknowledged(t *testing.T) {
	f := start(t, agent)
	dice := rand.New(rand.NewPCG(7, 50))
	seen := map[string]int{}
	for range 50 {
		lines, delay := 1+dice.IntN(9), time.Duration(dice.IntN(3000))*time.Microsecond
		for _, line := range f.killWriter("c", lines, func() { time.Sleep(delay) }) {
			seen[line]++
		}
		f.reopen()
		c := f.talk("c")
		messages, _ := c.History()
		c.Close()
		stored := wholeMessages(t, messages)
		for line, times := range seen {
			verb, id, _ := strings.Cut(line, " ")
			if verb == "ran" && times > 1 || stored[id] != 1 {
				t.Fatalf("%q was printed %d times, and is stored %d times", line, times, stored[id])
			}
		}
	}

	// One more turn closes what the last kill left open.
	f.killWriter("c", 1, func() {})
	results, interrupted := map[string]int{}, 0
	for _, e := range f.entries("c", conversation.MessageAdded) {
		if r := e.Message.Blocks[0].ToolResult; r != nil {
			if results[r.CallID]++; r.IsError && seen["ran "+r.CallID] > 0 {
				interrupted++
			}
		}
	}
	for line := range seen {
		if id, ran := strings.CutPrefix(line, "ran "); ran {
			equal(t, "results of "+id, results[id], 1)
		}
	}
	if t.Logf("%d kills came between a tool's start and its result", interrupted); interrupted == 0 {
		t.Error("no kill met a running tool")
	}
}

// wholeMessages counts texts and calls by id, and fails on any that is partial.
func wholeMessages(t *testing.T, messages []llm.Message) map[string]int {
	t.Helper()
	stored := map[string]int{}
	for _, m := range messages {
		text := m.Text()
		if calls := m.ToolCalls(); len(calls) > 0 {
			equal(t, "calls in an answer", len(calls), 2)
			for _, call := range calls {
				equal(t, "whole arguments", json.Valid([]byte(call.Arguments)), true)
				stored[call.ID]++
			}
			continue
		}
		if r := m.Blocks[0].ToolResult; r != nil {
			if text = r.Text(); r.IsError {
				contains(t, text, "interrupted", true)
				continue
			}
		}
		id, _, _ := strings.Cut(text, " ")
		equal(t, "a message", text, whole(id))
		stored[id]++
	}
	return stored
}

func TestASecondWriterIsRefused(t *testing.T) {
	f := start(t, agent)
	refused := func() {
		_, err := f.OpenSession(t.Context(), "c")
		wantError(t, err, conversation.ErrBusy)
		wantError(t, f.Conversations().Delete(t.Context(), "c"), conversation.ErrBusy)
		contains(t, f.entries("c", conversation.MessageAdded)[0].Message.Text(), "prompt-", true)
		f.talk("another").Close()
	}
	f.killWriter("c", 1, refused)
	c := f.talk("c")
	refused()
	c.Close()
	must(t, f.Conversations().Delete(t.Context(), "c"))
	wantError(t, f.Conversations().Delete(t.Context(), "c"), conversation.ErrNotFound)
	equal(t, "history", len(f.talk("c").lines()), 0)
}
