package accounts_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host"
)

func TestKillDuringAWriteLosesNoAccount(t *testing.T) {
	t.Parallel()
	u, random := newUser(t), rand.New(rand.NewPCG(4, 4))
	h := u.open()
	// A large store spends more of its time half written.
	first, err := h.SaveKey(t.Context(), "codebuddy", secretMark+strings.Repeat("x", 64<<10))
	must(t, err)
	saved := []string{first.ID}
	for round := range 20 {
		writer := u.startPeer("writer")
		saved = append(saved, writer.line())
		time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
		must(t, writer.Process.Kill())
		for writer.lines.Scan() {
			saved = append(saved, writer.lines.Text())
		}
		_ = writer.Wait() // It was killed.

		accounts, err := h.Accounts(t.Context())
		must(t, err)
		for _, id := range saved {
			if !slices.ContainsFunc(accounts, func(a host.AccountInfo) bool { return a.ID == id }) {
				t.Fatalf("kill %d lost the account %q", round, id)
			}
		}
	}
}

func TestDamagedStoreIsReportedAndNeverOverwritten(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		"cut short":    `{"version":1,"accounts":[{"route":"codebuddy","id":"first","secret":"` + secretMark,
		"empty":        "",
		"other JSON":   `{"` + secretMark + `":true}`,
		"newer format": `{"version":2,"accounts":[]}`,
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.writeStore(content)
			u.env["SEEK_KEY"] = "key-" + secretMark + "-0123456789"
			u.gateway.admit(account{name: "keyed", key: u.env["SEEK_KEY"]})
			u.run("login", "codebuddy").expect(2, u.store)
			u.pipe("another-"+secretMark, "login", "deepseek", "--key").expect(2, u.store)
			u.run("logout", "codebuddy").expect(2, u.store)
			u.run("accounts").expect(2, u.store, "deepseek SEEK_KEY variable ready")
			u.run("doctor").expect(2, u.store)
			u.run("run", "hi").expect(1, u.store)
			u.run("run", "-m", "deepseek/m", "hi").expect(0, answer)
			equal(t, content, u.readStore())
		})
	}
}

// The fixture is never regenerated: users have such files.
func TestFormat1StillServes(t *testing.T) {
	t.Parallel()
	fixture, err := os.ReadFile("testdata/credentials-1.json")
	must(t, err)
	u := newUser(t)
	u.writeStore(strings.ReplaceAll(string(fixture), "http://gateway.invalid", u.gateway.URL))
	u.gateway.admit(account{name: "first"})
	u.gateway.admit(account{name: "keyed", key: "key-" + secretMark + "-0123456789"})
	u.run("accounts").expect(0, "codebuddy first stored expired", "deepseek key-0a1b2c3d stored ready")
	u.run("run", "hi").expect(0, answer)
	u.run("run", "-m", "deepseek/m", "hi").expect(0, answer)
	equal(t, 1, u.gateway.account("first").refreshes)
}
