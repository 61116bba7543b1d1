package accounts_test

import (
	"strings"
	"testing"
)

func TestLoginServesCallsUntilLogout(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("run", "hi").expect(1, "MISSING_CREDENTIAL", "llmhost login codebuddy")
	u.gateway.admit(account{name: "first"})
	u.run("login", "codebuddy", "--log-level", "trace").expect(0, u.gateway.URL+"/approve?state=s1", "Saved the account first")

	equal(t, answer, u.run("run", "hi", "--log-level", "trace").expect(0).stdout)
	u.run("accounts").expect(0, "codebuddy first", "stored ready")
	u.run("accounts", "--json").expect(0, `"route":"codebuddy"`, `"stored":true,"state":"ready","expires":`)
	u.run("plugins").expect(0, "Route codebuddy is live", "the stored account first")

	u.run("logout", "codebuddy", "nobody").expect(2, "nobody")
	u.run("logout", "codebuddy", "").expect(2, "ACCOUNT is empty")
	u.run("logout", "codebuddy").expect(0, "Removed first")
	equal(t, false, strings.Contains(u.readStore(), secretMark))
	u.run("run", "hi").expect(1, "MISSING_CREDENTIAL")
}

func TestPipedKeyIsStored(t *testing.T) {
	t.Parallel()
	const key = "key-" + secretMark + "-0123456789"
	for _, args := range [][]string{{"login", "deepseek"}, {"login", "codebuddy", "--key"}} {
		u := newUser(t)
		u.gateway.admit(account{name: "keyed", key: key})
		u.pipe(" \n", args...).expect(2, "no key was given")
		u.pipe(key+"\n"+key, args...).expect(2, "cannot go in a header")
		u.pipe("\ufeff"+key+"\r\n", args...).expect(0, "Saved")
		u.run("run", "-m", args[1]+"/m", "hi").expect(0, answer)
	}
}

func TestLoginToAnUnknownRouteIsWrongUsage(t *testing.T) {
	t.Parallel()
	newUser(t).run("login", "nowhere").expect(2, "nowhere")
}

func TestLoginDoesNotFollowAChangedAddress(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.login(u.gateway, account{name: "first"})
	u.pointAt(newGateway(t))
	u.run("run", "hi").expect(1, "MISSING_CREDENTIAL")
	u.run("accounts").expect(0, "unusable")
	u.run("plugins").expect(0, "Route codebuddy has no usable account")
}
