//go:build unix

package main_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/llmhost/llmhost/internal/teststore"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// onAnotherMachine shares no state with u but the database. Without one, it shares the SQLite file.
func (u *user) onAnotherMachine(database string) *user {
	other := *u
	if database != "" {
		other.env = slices.Concat(u.env, []string{"LLMHOST_STATE_DIR=" + u.tb.TempDir(), "LLMHOST_JOURNAL_URL=" + database})
	}
	return &other
}

// awaitPage asks for a path until its body holds all the phrases.
func (s *served) awaitPage(path string, phrases ...string) {
	s.tb.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(s.url + path)
		must(s.tb, err)
		body, err := io.ReadAll(response.Body)
		must(s.tb, err)
		must(s.tb, response.Body.Close())
		missing := 0
		for _, phrase := range phrases {
			if !strings.Contains(string(body), phrase) {
				missing++
			}
		}
		if missing == 0 {
			return
		}
		if time.Now().After(deadline) {
			s.tb.Fatalf("%s lacks one of %q:\n%s", path, phrases, body)
		}
	}
}

func (s *served) stop() {
	s.signal(syscall.SIGTERM)
	s.end().expect(s.tb, 0)
}

func TestReplicasShareOneRecord(t *testing.T) {
	t.Parallel()
	u, database := newUser(t, mock.Reply{Text: "whole"}), teststore.URL(t)
	replicas := []*served{u.onAnotherMachine(database).serve(), u.onAnotherMachine(database).serve()}
	var calls sync.WaitGroup
	for i, s := range replicas { // Both meet an empty database at once.
		calls.Go(func() { equal(t, http.StatusOK, s.status(fmt.Sprint("p/from-", i), "")) })
	}
	calls.Wait()
	for _, s := range replicas {
		s.awaitPage("/status/traffic", "from-0", "from-1")
	}
	for _, s := range replicas {
		s.stop()
	}
	u.onAnotherMachine(database).run("log").expect(t, 0, "p/from-0", "p/from-1")
	u.onAnotherMachine(database).run("run", "--session", "shared", "first words").expect(t, 0)
	u.onAnotherMachine(database).run("sessions", "show", "shared").expect(t, 0, "first words", "whole")
}

func TestReplicasGoOnWhileTheDatabaseIsDown(t *testing.T) {
	t.Parallel()
	u, database := newUser(t, mock.Reply{Text: "whole"}), teststore.URL(t)
	if database == "" {
		t.Skip("make test-postgres runs this")
	}
	address, err := url.Parse(database)
	must(t, err)
	network := startRelay(t, address.Host)
	address.Host = network.Addr().String()
	s := u.onAnotherMachine(address.String()).serve()
	equal(t, http.StatusOK, s.status("p/before", ""))
	s.awaitPage("/status/traffic", "p/before")

	network.down.Store(true)
	for range 3 {
		equal(t, http.StatusOK, s.status("p/during", ""))
	}
	s.awaitPage("/metrics", "llmhost_journal_records_lost_total 3\n")
	u.onAnotherMachine(address.String()).run("run", "--session", "c", "hi").expect(t, 2, "PostgreSQL at")

	network.down.Store(false)
	equal(t, http.StatusOK, s.status("p/after", ""))
	s.await("recordsLost=3")
	s.stop()
	if password, _ := address.User.Password(); password != "" && strings.Contains(s.said, password) {
		t.Error("the database's password was logged")
	}
	u.onAnotherMachine(database).run("log").expect(t, 0, "p/before", "p/after")
}

func TestAWrongDatabaseURLIsNamedAndNotQuoted(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"mysql://me:" + key + "@127.0.0.1/db", "postgres://me:" + key + "@127.0.0.1:port/db", "postgres://me:1/" + key + "@127.0.0.1/db", key} {
		u := newUser(t)
		u.onAnotherMachine(address).run("plugins").expect(t, 2, "LLMHOST_JOURNAL_URL must be like postgres://")
		u.configure(fmt.Sprintf("journal:\n  url: %q\n", address))
		u.run("plugins").expect(t, 2, "llmhost.yaml:2: journal.url: must be like")
	}
}

// relay passes connections on to a server, and drops any that speaks while it is down.
type relay struct {
	net.Listener
	down atomic.Bool
}

func startRelay(t *testing.T, server string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{Listener: listener}
	t.Cleanup(func() { _ = r.Close() })
	go func() {
		for client, err := r.Accept(); err == nil; client, err = r.Accept() {
			if upstream, err := net.Dial("tcp", server); err == nil {
				go r.pass(client, upstream)
				go r.pass(upstream, client)
			}
		}
	}()
	return r
}

func (r *relay) pass(to, from net.Conn) {
	defer to.Close()
	defer from.Close()
	for buffer := make([]byte, 4096); ; {
		n, err := from.Read(buffer)
		if err != nil || r.down.Load() {
			return
		}
		_, _ = to.Write(buffer[:n])
	}
}
