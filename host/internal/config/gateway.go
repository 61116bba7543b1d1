package config

import (
	"net"
	"strconv"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
)

func (g *Gateway) read(v *value) error {
	return v.readFields(
		field{"listen", into(&g.Listen, (*value).address)},
		field{"delivery", into(&g.Delivery, oneOf("live", "atomic"))},
		field{"tokenEnv", into(&g.TokenEnv, (*value).variable)},
		field{"retryWindowMs", into(&g.RetryWindow, (*value).duration)},
	)
}

func (v *value) address() (string, error) {
	address, err := v.text()
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", v.errorf("must be host:port, such as %s", DefaultListen)
	}
	return address, nil
}

func (c *Config) readAliases(v *value) error {
	entries, err := v.entries()
	if err != nil {
		return err
	}
	endless := map[string]bool{}
	for _, route := range c.Routes {
		endless[route.Name] = route.Retry.Mode == llm.RetryAlways
	}
	for _, entry := range entries {
		alias, err := readAlias(entry, endless)
		if err != nil {
			return err
		}
		c.Aliases = append(c.Aliases, alias)
	}
	return nil
}

func readAlias(v *value, endless map[string]bool) (Alias, error) {
	items := v.items()
	if v.name == "" || len(items) == 0 {
		return Alias{}, v.errorf("an alias needs a name and at least one route/model")
	}
	alias := Alias{Name: v.name}
	for i, item := range items {
		target, err := item.text()
		if err != nil {
			return Alias{}, err
		}
		route, model, _ := strings.Cut(target, "/")
		if route == "" || model == "" {
			return Alias{}, item.errorf("must be route/model")
		}
		if endless[route] && i < len(items)-1 {
			return Alias{}, item.errorf("route %q has retryPolicy mode always, so the targets after it would never be tried", route)
		}
		alias.Targets = append(alias.Targets, target)
	}
	return alias, nil
}
