package host_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// withKeys serves the route p with the accounts A, B and C, and no retries.
func withKeys(t *testing.T, replies ...mock.Reply) (f *fixture, keysUsed func() string) {
	t.Helper()
	f, provider := withProvider(t, "", replies...)
	f.configure(fmt.Sprintf("providers: {p: {plugin: llm-deepseek, baseURL: %q, apiKeyEnv: [A, UNSET, B, C], retryPolicy: {maxRetries: 0}}}", provider.URL))
	f.env = map[string]string{"A": "sk-test-A", "B": "sk-test-B", "C": "sk-test-C"}
	return f.open(), func() (used string) {
		for _, request := range provider.Requests() {
			used += strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer sk-test-")
		}
		return used
	}
}

func TestASpentAccountRestsForItsModelAcrossCallsAndHosts(t *testing.T) {
	f, keysUsed := withKeys(t, mock.Reply{Fault: mock.Quota}, whole)
	result, err := f.call("p/m")
	must(t, err)
	retry := result.Attempts[0].Retry
	equal(t, "the event", fmt.Sprint(retry.Kind, " ", retry.From, retry.To, retry.Number), "account AB0")
	f.answer("p/m")
	f.answer("p/other")
	must(t, f.Close())
	f.open().answer("p/m")
	equal(t, "keys", keysUsed(), "ABBAB")

	accounts, err := f.Accounts(t.Context())
	must(t, err)
	equal(t, "the state of A", accounts[0].State, host.AccountCooling)
}

func TestEachAccountIsTriedOnceAndThenTheOneThatIsFreeSoonest(t *testing.T) {
	limited := func(delay time.Duration) mock.Reply { return mock.Reply{Fault: mock.RateLimit, RetryAfter: delay} }
	f, keysUsed := withKeys(t, limited(3*time.Hour), limited(time.Hour), limited(2*time.Hour), whole)
	_, err := f.call("p/m")
	_ = wantFailure(t, err, llm.CodeRateLimit)
	f.answer("p/m")
	equal(t, "keys", keysUsed(), "ABCB")
}

func TestOtherFailuresStayOnTheAccount(t *testing.T) {
	f, keysUsed := withKeys(t, mock.Reply{Fault: mock.Unauthorized}, mock.Reply{Fault: mock.Unavailable},
		mock.Reply{Fault: mock.ErrorIn200, Text: "half", Message: "Insufficient balance"}, whole)
	for range 3 {
		if _, err := f.call("p/m"); err == nil {
			t.Error("the call succeeded")
		}
	}
	f.answer("p/m")
	equal(t, "keys", keysUsed(), "AAAA")
}

func TestAStoredKeyDoesNotFollowAChangedBaseURL(t *testing.T) {
	f, provider := withProvider(t, "", whole)
	route := "providers: {p: {plugin: llm-deepseek, baseURL: %q}}"
	f.configure(fmt.Sprintf(route, provider.URL))
	_, err := f.open().SaveKey(t.Context(), "p", secret+"\r\n")
	must(t, err)
	f.answer("p/m")
	f.configure(fmt.Sprintf(route, provider.URL+"/elsewhere"))
	must(t, f.Reload(t.Context()))
	f.answer("p/m")
	requests := provider.Requests()
	equal(t, "at the address of the login", requests[0].Header.Get("Authorization"), "Bearer "+secret)
	equal(t, "at another", requests[1].Header.Get("Authorization"), "")
}
