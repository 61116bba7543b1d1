package accounts_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/sdk/llm"
)

func TestRotationKeepsEachTokenWithItsRootAndIdentity(t *testing.T) {
	t.Parallel()
	u, far := newUser(t), newGateway(t)
	u.login(u.gateway, account{name: "first", chatRefusal: noCredit()})
	u.login(u.gateway, account{name: "second", chatRefusal: noCredit(), shortLived: true})
	u.pointAt(far)
	u.login(far, account{name: "third", shortLived: true})
	// As after a change of region: one route, whose accounts signed in at two roots.
	u.pointAt(u.gateway)
	const binding = `"baseURL": %q`
	u.writeStore(strings.Replace(u.readStore(), fmt.Sprintf(binding, far.URL), fmt.Sprintf(binding, u.gateway.URL), 1))

	h := u.open()
	must(t, callAtOnce(t.Context(), h, 50))
	equal(t, 50, far.account("third").chats)
	spent := func() int { return u.gateway.account("first").chats + u.gateway.account("second").chats }
	before := spent()
	must(t, callAtOnce(t.Context(), h, 10))
	equal(t, before, spent())
	u.run("accounts").expect(0, "cooling", "m until")
}

func withSpentAccount(t *testing.T, why refusal) *user {
	u := newUser(t)
	u.login(u.gateway, account{name: "first", chatRefusal: why})
	u.login(u.gateway, account{name: "second"})
	return u
}

func TestSwitchIsOneLineOnStderr(t *testing.T) {
	t.Parallel()
	got := withSpentAccount(t, noCredit()).run("run", "hi").expect(0, "Switching from account first", "to second", "QUOTA")
	equal(t, answer, got.stdout)
	equal(t, 1, strings.Count(got.stderr, "\n"))
}

func TestSwitchIsItsOwnJSONEvent(t *testing.T) {
	t.Parallel()
	type event struct {
		Type, Provider, Model, From, To string
		Failure                         struct{ Code llm.Code }
	}
	var got []event
	for line := range strings.Lines(withSpentAccount(t, noCredit()).run("run", "--json", "hi").expect(0).stdout) {
		var e event
		must(t, json.Unmarshal([]byte(line), &e))
		if e.Type == "account-switch" || e.Type == "retry" {
			got = append(got, e)
		}
	}
	want := event{Type: "account-switch", Provider: "codebuddy", Model: "m", From: "first", To: "second"}
	want.Failure.Code = llm.CodeQuota
	equal(t, []event{want}, got)
}

func TestRestrictedAccountStopsTheCall(t *testing.T) {
	t.Parallel()
	u := withSpentAccount(t, restricted())
	u.run("run", "hi").expect(1, "ACCOUNT_RESTRICTED", "has restricted the account first")
	equal(t, []int{1, 0}, []int{u.gateway.account("first").chats, u.gateway.account("second").chats})
}
