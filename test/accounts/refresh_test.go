package accounts_test

import (
	"net/http"
	"sync"
	"testing"
	"time"
)

func TestFiftyCallsInTwoProcessesRefreshOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.login(u.gateway, account{name: "first", shortLived: true})
	h, other := u.open(), u.startPeer("caller")
	equal(t, "ready", other.line())

	// The other process starts its calls while this one's refresh is under way.
	u.gateway.onRefresh(sync.OnceFunc(func() {
		_ = other.stdin.Close()
		equal(t, "calling", other.line())
		time.Sleep(200 * time.Millisecond) // Nothing shows when it has reached the lock.
	}))
	must(t, callAtOnce(t.Context(), h, callsPerProcess))
	equal(t, 1, u.gateway.account("first").refreshes)
	_ = other.stdin.Close()
	must(t, other.Wait())

	u.run("run", "hi").expect(0, answer)
	got := u.gateway.account("first")
	equal(t, []int{1, 2*callsPerProcess + 1}, []int{got.refreshes, got.chats})
}

func TestNetworkFaultInRefreshIsTransportAndKeepsTheLogin(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.login(u.gateway, account{name: "first", shortLived: true})
	before := u.readStore()
	u.gateway.onRefresh(func() { panic(http.ErrAbortHandler) })
	u.run("run", "--json", "hi").expect(1, `"model":"m","failure":{"code":"TRANSPORT"`)
	equal(t, before, u.readStore())

	u.gateway.onRefresh(func() {})
	u.run("run", "hi", "--log-level", "trace").expect(0, answer)
}

func TestOnlyARefusedRefreshAsksForALogin(t *testing.T) {
	t.Parallel()
	for want, refused := range map[string]refusal{
		"MISSING_CREDENTIAL": {401, 12153, "no such sign-in"},
		"TRANSPORT":          {503, 1, "busy"},
	} {
		u := newUser(t)
		u.login(u.gateway, account{name: "first", shortLived: true, refreshRefusal: refused})
		u.run("run", "hi", "--log-level", "trace").expect(1, want)
		equal(t, 0, u.gateway.account("first").chats)
	}
}
