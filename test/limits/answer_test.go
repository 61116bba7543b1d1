//go:build chaos && linux

package limits_test

import (
	"net/http"
	"sync"
	"testing"
)

func TestAProvidersResponseIsBounded(t *testing.T) {
	const small = 16 * kib
	for _, test := range []struct {
		route       string
		status      int
		text        string
		least, most int
	}{
		{"large-event", http.StatusOK, answer, 32*mib - kib, 32*mib + small},
		{"endless-event", http.StatusBadGateway, "32 MiB", 0, small},
		{"large-answer", http.StatusOK, answer, 64*mib - kib, 64*mib + small},
		{"endless-answer", http.StatusBadGateway, "64 MiB", 0, small},
		{"endless-blocks", http.StatusBadGateway, "64 MiB", 0, small},
		{"endless-call", http.StatusBadGateway, "64 MiB", 0, small},
		{"endless-state", http.StatusBadGateway, "64 MiB", 0, small},
		{"large-header", http.StatusOK, answer, 0, small},
		{"huge-header", http.StatusBadGateway, "exceeded 1048576 bytes", 0, small},
		{"endless-error", http.StatusBadRequest, "It broke.", 0, 3000},
		{"endless-page", http.StatusBadGateway, "Not a stream", 0, small},
	} {
		t.Run(test.route, func(t *testing.T) {
			t.Parallel()
			r := serve(t, gib, "").ask(test.route)
			if r.expect(t, test.status, test.text); len(r.body) < test.least || len(r.body) > test.most {
				t.Errorf("the response has %d bytes, want %d to %d", len(r.body), test.least, test.most)
			}
		})
	}
}

func TestSeveralEndlessAnswersEachFail(t *testing.T) {
	t.Parallel()
	g := serve(t, gib, "")
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() { g.ask("endless-answer").expect(t, http.StatusBadGateway, "64 MiB") })
	}
	calls.Wait()
}

func TestAPluginsOutputIsBounded(t *testing.T) {
	t.Parallel()
	g := serve(t, gib, "")
	g.post(chatPath, `{"model":"misfit/noisy",`+greeting+"}").expect(t, http.StatusOK, "whole")
	g.post(chatPath, `{"model":"misfit/flood",`+greeting+"}").expect(t, http.StatusBadGateway, "64 MiB")
}
