package main_test

import (
	"testing"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestRunShowsAnAliasFallingBack(t *testing.T) {
	t.Parallel()
	broke, whole := mock.Reply{Fault: mock.Quota}, mock.Reply{Text: "whole"}
	for flag, phrase := range map[string]string{"--json=false": "Falling back from p/first to p/second", "--json": `"to":"p/second"`} {
		u := newUser(t, broke, whole)
		u.configureWith("aliases: {smart: [p/first, p/second]}")
		u.run("run", flag, "-m", "smart", "hi").expect(t, 0, phrase, "whole")
	}
}

func TestCompletionOffersAliasesButNoGlobs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.configureWith(`aliases: {smart: [p/m], "tiny-*": [p/m]}`)
	u.run("__complete", "run", "-m", "").expect(t, 0, "p/ smart :")
}
