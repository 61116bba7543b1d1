package config

import (
	"path"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
)

// Targets returns what a model's name stands for: the alias of that name, else the first
// glob that matches it, else nothing. As in a file name, a glob's * stops at a slash.
func (c *Config) Targets(name string) []string {
	i := slices.IndexFunc(c.Aliases, func(a Alias) bool { return a.Name == name })
	if i < 0 {
		i = slices.IndexFunc(c.Aliases, func(a Alias) bool {
			// Only * and ? are special, since model names such as "opus[1m]" have brackets.
			matches, _ := path.Match(strings.ReplaceAll(a.Name, "[", `\[`), name)
			return matches
		})
	}
	if i < 0 {
		return nil
	}
	return c.Aliases[i].Targets
}

// HasFallback reports whether some alias has a target after one of this route.
func (c *Config) HasFallback(route string) bool {
	return slices.ContainsFunc(c.Aliases, func(a Alias) bool {
		return slices.ContainsFunc(a.Targets[:len(a.Targets)-1], func(target string) bool { return strings.HasPrefix(target, route+"/") })
	})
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
