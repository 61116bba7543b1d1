package cli

import (
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
)

// welcome says where the gateway is and how to point a client at it. It names the token's variable, never its value.
func (a *app) welcome(address net.Addr, tokenEnv string, routes []host.RouteInfo) {
	a.console.Say(terminal.Bold, "The gateway listens on http://"+address.String())
	a.console.Say(terminal.Plain, "Its status page is "+localURL(address)+"/")
	if live := liveRoutes(routes); len(live) > 0 {
		a.console.Say(terminal.Plain, terminal.Line("Live routes: "+strings.Join(live, ", ")))
	} else {
		a.console.Say(terminal.Warn, "No route is live. Run `llmhost login ROUTE`, or `llmhost doctor` to see why.")
	}
	key := "unused"
	if tokenEnv != "" {
		key = `"$` + tokenEnv + `"`
	}
	a.console.Say(terminal.Plain, fmt.Sprintf(`
In the client's shell:
  export OPENAI_BASE_URL=%[1]s/v1 OPENAI_API_KEY=%[2]s
  export ANTHROPIC_BASE_URL=%[1]s ANTHROPIC_API_KEY=%[2]s
Name a model as route/model, or by an alias.
`, localURL(address), key))
}

// localURL is how a program on this machine reaches a listener, which may be on every interface.
func localURL(address net.Addr) string {
	if at, err := netip.ParseAddrPort(address.String()); err == nil && at.Addr().IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", at.Port())
	}
	return "http://" + address.String()
}
