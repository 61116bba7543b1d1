package config

import (
	"strings"
	"unicode"

	"github.com/llmhost/llmhost/sdk/llm"
)

func (c *Config) readRoutes(v *value) error {
	entries, err := v.entries()
	if err != nil {
		return err
	}
	c.providers = v
	for _, entry := range entries {
		route := defaultRoute(entry.name)
		if err := route.read(entry); err != nil {
			return err
		}
		c.Routes = append(c.Routes, route)
	}
	return nil
}

func (r *Route) read(v *value) error {
	if r.Name == "" || strings.ContainsFunc(r.Name, func(c rune) bool { return c == '/' || unicode.IsControl(c) }) {
		return v.errorf("a route's name cannot be empty, or contain a slash or a control character")
	}
	rest, err := v.takeFields(
		field{"plugin", into(&r.Plugin, (*value).text)},
		field{"apiKeyEnv", into(&r.APIKeyEnv, setOf((*value).variable))},
		field{"retryPolicy", into(&r.Retry, (*value).retryPolicy)},
		field{"streamIdleTimeoutMs", into(&r.IdleTimeout, (*value).duration)},
		field{"stallTimeoutMs", into(&r.StallTimeout, (*value).duration)},
	)
	if err != nil {
		return err
	}
	return r.readSettings(rest)
}

func (r *Route) readSettings(entries []*value) error {
	for _, entry := range entries {
		if meant := misspeltHostKey(entry.name); meant != "" {
			return entry.unknownKey(meant)
		}
		if entry.name == "baseURL" && !entry.isNull() {
			if err := into(&r.BaseURL, (*value).text)(entry); err != nil {
				return err
			}
		}
	}
	settings, err := jsonObject(entries)
	r.Settings = string(settings)
	return err
}

// misspeltHostKey finds the slips that a plugin could not explain, since it does
// not know the host's keys. Short keys must match but for case, so that a plugin
// may still have a setting such as `plugins`. A plugin that read `baseUrl` as
// its address would get a key that was meant for another.
func misspeltHostKey(name string) string {
	if meant := closest(name, []string{"plugin", "baseURL"}, 0); meant != "" && meant != name {
		return meant
	}
	return closest(name, []string{"apiKeyEnv", "retryPolicy", "streamIdleTimeoutMs", "stallTimeoutMs"}, maxTypos)
}

// retryPolicy refuses what is wrong whatever the adapter's own policy says.
func (v *value) retryPolicy() (llm.RetryOverride, error) {
	var o llm.RetryOverride
	err := v.readFields(
		field{"mode", into(&o.Mode, oneOf(llm.RetryNormal, llm.RetryAlways))},
		field{"maxRetries", into(&o.MaxRetries, optional((*value).count))},
		field{"retryableCodes", into(&o.RetryableCodes, (*value).codes)},
		field{"backoff", func(v *value) error { return readBackoff(v, &o) }},
		field{"beforeOutputOnly", into(&o.BeforeOutputOnly, optional((*value).boolean))},
	)
	if err == nil && o.Mode == llm.RetryAlways && o.BeforeOutputOnly != nil && *o.BeforeOutputOnly {
		err = v.child("beforeOutputOnly").errorf("must be false, because mode always retries every failure")
	}
	return o, err
}

func readBackoff(v *value, o *llm.RetryOverride) error {
	err := v.readFields(
		field{"initialDelayMs", into(&o.InitialDelay, optional((*value).duration))},
		field{"maxDelayMs", into(&o.MaxDelay, optional((*value).duration))},
		field{"jitterRatio", into(&o.JitterRatio, optional((*value).ratio))},
	)
	if err == nil && o.InitialDelay != nil && o.MaxDelay != nil && *o.InitialDelay > *o.MaxDelay {
		return v.child("initialDelayMs").errorf("must not be above maxDelayMs")
	}
	return err
}

func (v *value) codes() ([]llm.Code, error) {
	codes, err := setOf((*value).code)(v)
	if err == nil && len(codes) == 0 {
		return nil, v.errorf("is empty; to retry nothing, set maxRetries to 0")
	}
	return codes, err
}

// code accepts codes that we do not know, since a plugin may have its own. But a slip
// in one of the default codes would turn its retries off unseen.
func (v *value) code() (llm.Code, error) {
	code, err := v.text()
	if strings.ContainsAny(code, ", ") {
		return "", v.errorf("must be one code; write several as a list, such as [SERVER, TIMEOUT]")
	}
	for _, known := range llm.DefaultRetryPolicy().RetryableCodes {
		if code != string(known) && closest(code, []string{string(known)}, 1) != "" {
			return "", v.errorf("would match no failure; did you mean %s?", known)
		}
	}
	return llm.Code(code), err
}
