package sessions_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func long(word string) string { return strings.Repeat(word+" ", 300) }

// summarising answers the requests for a summary, and gives all others the replies in order.
func summarising(summary mock.Reply, replies ...mock.Reply) mock.Script {
	var others atomic.Int64
	sequence := mock.Sequence(replies...)
	return func(r mock.Request) mock.Reply {
		if asksForSummary(r) {
			return summary
		}
		r.Number = int(others.Add(1))
		return sequence(r)
	}
}

func asksForSummary(r mock.Request) bool {
	return bytes.Contains(r.Body, []byte("Summarise the conversation"))
}

func (f *fixture) summaries() (n int) {
	for _, r := range f.provider.Requests() {
		if asksForSummary(r) {
			n++
		}
	}
	return n
}

func retries(result host.Result) (retries []string) {
	for _, attempt := range result.Attempts {
		if r := attempt.Retry; r != nil {
			retries = append(retries, fmt.Sprint(r.Kind, " ", r.Number))
		}
	}
	return retries
}

func TestOverflowAndTransientFailuresEachSpendTheirOwnBudget(t *testing.T) {
	ok, overflow, busy := text("Yes."), fault(mock.Overflow), fault(mock.Unavailable)
	for name, c := range map[string]struct {
		replies []mock.Reply
		retries []string
		code    llm.Code
	}{
		"both suffice":          {[]mock.Reply{busy, overflow, busy, ok}, []string{"retry 1", "compact 0", "retry 2"}, ""},
		"retries spent first":   {[]mock.Reply{busy, busy, overflow, ok}, []string{"retry 1", "retry 2", "compact 0"}, ""},
		"no second compaction":  {[]mock.Reply{overflow, busy, overflow, ok}, []string{"compact 0", "retry 1"}, llm.CodeContextWindowExceeded},
		"no retries given back": {[]mock.Reply{busy, overflow, busy, busy, ok}, []string{"retry 1", "compact 0", "retry 2"}, llm.CodeServer},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, summarising(text("Fruit."), append([]mock.Reply{ok, ok}, c.replies...)...))
			talk := f.talk("c")
			talk.say(long("apple"), long("pear"))
			result, err := talk.send("", llm.User("Which?"))
			if c.code == "" {
				must(t, err)
			} else {
				wantCode(t, err, c.code)
			}
			equal(t, "retries", retries(result), c.retries)
			equal(t, "summaries", f.summaries(), 1)
		})
	}
}

func TestACompactionThatShrinksNothingDoesNotRetry(t *testing.T) {
	for name, summary := range map[string]mock.Reply{
		"a longer summary": text(long("verbose") + long("verbose")), "a failed summary": fault(mock.Unauthorized), "a blank summary": text(" "),
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, summarising(summary, text("Yes."), fault(mock.Overflow), text("Never.")))
			c := f.talk("c")
			c.say(long("apple"))
			result, err := c.send("", llm.User("Which?"))
			wantCode(t, err, llm.CodeContextWindowExceeded)
			equal(t, "attempts", len(result.Attempts), 1)
			equal(t, "compactions", len(f.entries("c", conversation.Compacted)), 0)
		})
	}
	t.Run("only the newest turn", func(t *testing.T) {
		f := start(t, mock.Sequence(fault(mock.Overflow), text("Never.")))
		_, err := f.talk("c").send("", llm.User(long("apple")))
		wantCode(t, err, llm.CodeContextWindowExceeded)
		equal(t, "requests", len(f.provider.Requests()), 1)
	})
}

func TestOldResultsAreShortenedBeforeAnythingIsSummarised(t *testing.T) {
	f := start(t, summarising(text("Never."), calls("a"), text("Yes."), fault(mock.Overflow), text("Yes.")))
	huge := "start " + strings.Repeat("é", 10_000) + " end"
	c := f.talk("c", tool(new(int), huge))
	equal(t, "retries", retries(c.say("Look.", "And?")), []string{"compact 0"})
	equal(t, "summaries", f.summaries(), 0)
	for part, want := range map[string]bool{"start é": true, "bytes left out": true, "é end": true, huge: false, "\uFFFD": false} {
		contains(t, f.lastBody(), part, want)
	}
	equal(t, "the log's result", line(*f.entries("c", conversation.MessageAdded)[2].Message), "user: [result "+huge+"]")
}

func TestAResultThatNeverFittedDoesNotBlockTheNextTurn(t *testing.T) {
	f := start(t, summarising(text("Never."), calls("a"), fault(mock.Overflow), fault(mock.Overflow), text("Yes.")))
	c := f.talk("c", tool(new(int), strings.Repeat("x", 20_000)))
	_, err := c.send("", llm.User("Look."))
	wantCode(t, err, llm.CodeContextWindowExceeded)
	c.say("And?")
	contains(t, f.lastBody(), "bytes left out", true)
	equal(t, "summaries", f.summaries(), 0)
}

func TestASummaryTakesWholeTurnsAndTheLogKeepsThem(t *testing.T) {
	ok := text("Yes.")
	f := start(t, summarising(text("Apples."), calls("a"), ok, calls("b"), ok, calls("c"), fault(mock.Overflow), ok))
	c := f.talk("c", tool(new(int), "blue"))
	_, err := c.send("", llm.System("Be brief."), llm.User(long("apple")))
	must(t, err)
	c.say(long("melon"), "Which?")
	want := []string{
		"system: Be brief.", "user: Summary of the conversation so far:\n\nApples.",
		"user: " + long("melon"), called, "user: [result blue]", "assistant: Yes.",
		"user: Which?", called, "user: [result blue]", "assistant: Yes.",
	}
	equal(t, "history", c.lines(), want)
	contains(t, f.lastBody(), "apple apple", false)
	c.Close()
	equal(t, "the resumed history", f.talk("c").lines(), want)
	logged := f.entries("c", conversation.MessageAdded)
	equal(t, "messages in the log", len(logged), 12)
	equal(t, "the first of them", logged[0].Message.Text(), long("apple"))
}

func TestEachStepMayCompact(t *testing.T) {
	ok, overflow := text("Yes."), fault(mock.Overflow)
	f := start(t, summarising(text("Fruit."), ok, ok, overflow, calls("a"), overflow, ok))
	f.talk("c", tool(new(int), "blue")).say(long("apple"), long("melon"), "Which?")
	equal(t, "compactions", len(f.entries("c", conversation.Compacted)), 2)
}

func TestAHistoryOfSeveralWindowsIsSummarisedInParts(t *testing.T) {
	f := start(t, func(r mock.Request) mock.Reply {
		if r.Model == "small" && len(r.Body) > 4*smallWindow {
			return fault(mock.Overflow)
		}
		return text("Yes.")
	})
	c := f.talk("c")
	for range 12 {
		c.say(long("apple"))
	}
	_, err := c.send("narrow/small", llm.User("Which?"))
	must(t, err)
	if f.summaries() < 3 {
		t.Errorf("got %d summaries, want several", f.summaries())
	}
}

func TestASummaryThatOverflowsIsNotRetriedForEver(t *testing.T) {
	f := start(t, summarising(fault(mock.Overflow), text("Yes."), fault(mock.Overflow), text("Yes.")))
	c := f.talk("c")
	c.say(long("apple"))
	result, err := c.send("always/mock", llm.User("Which?"))
	must(t, err)
	equal(t, "retries", retries(result), []string{"retry 1"})
	equal(t, "summaries", f.summaries(), 1)
}

func TestAnAliasCompactsOnceAndThenMovesOn(t *testing.T) {
	f := start(t, summarising(text("Fruit."), text("Yes."), fault(mock.Overflow), fault(mock.Overflow), text("Yes.")))
	c := f.talk("c")
	c.say(long("apple"))
	result, err := c.send("either", llm.User("Which?"))
	must(t, err)
	equal(t, "retries", retries(result), []string{"compact 0", "target 0"})
	equal(t, "who summarised", f.entries("c", conversation.Compacted)[0].Model, "chat/first")
	contains(t, f.lastBody(), "Fruit.", true)
	_, model := c.History()
	equal(t, "the conversation's model", model, "either")
}
