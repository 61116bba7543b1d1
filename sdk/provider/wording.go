package provider

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// maxWordedBytes is how much of a message is searched. A cause is named early; what
// comes later is often an echo of the prompt.
const maxWordedBytes = 2048

// words is the error in lower case, with one space around each run of letters and digits.
func (e *Error) words() string {
	text := e.Code + " " + e.Type + " " + e.Message[:min(len(e.Message), maxWordedBytes)]
	fields := strings.FieldsFunc(strings.ToLower(text), func(c rune) bool {
		return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c)
	})
	// Go servers say "context" of a cancelled request, too.
	return strings.NewReplacer("context deadline", "deadline", "context canceled", "canceled").Replace(" " + strings.Join(fields, " ") + " ")
}

// wording matches any of the phrases in [Error.words]. It is compiled on first
// use, since a plugin's start-up time counts and most runs see no error.
func wording(phrases ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(" (?:" + strings.Join(phrases, "|") + ") ") })
}

var (
	overflowWording = wording(
		`context (length|window) (limit )?(exceed(s|ed)?|overflow(ed)?)`,
		`max(imum)? ((allowed|supported) )?context (length|window)`,
		`(request|prompt|input|messages?) ((is|are) )?too (large|long) for ((this|the|requested) )?(model|context)`,
		`(request|prompt|input|messages?) (.{0,40} )?(exceed(s|ed)?|overflows?|is larger than) (.{0,40} )?context`,
		`prompt (is )?too long`,
		`prompt exceeds max length`,
		`exceeds the (context window|available context size|maximum allowed input length)`,
		`reduce the length of the messages`,
		`input token count .{0,40}exceeds the maximum`,
		`maximum prompt length is \d+`,
		`(longer|greater) than the (model s )?context length`,
		`token count .{0,40}exceeds the limit of \d+`,
		`exceeds the limit of [\d ]+ tokens`,
		`exceeded model token limit`,
		`range of input length should be`,
		`decoded body exceeds \d+ bytes`,
		`tokens but the configured context size is`,
		`too many tokens`,
		`token limit exceeded`,
	)
	quotaWording = wording(
		`insufficient (quota|balance|credits?)`,
		`(quota|usage limit) (exceeded|exhausted|reached)`,
		`exceed(s|ed)? ((your|the) )?(current )?quota`,
		`(balance|credits?) ((is|are) )?(exhausted|depleted|too low)`,
		`depleted your (.{0,30} )?credits`,
		`out of (credits?|budget)`,
		`reached your (specified )?api usage limits?`,
	)
	perMinuteWording = wording(`per ?(min|minute|sec|second)`, `tpm|rpm|qps|qpm`)
	throttleWording  = wording(`rate ?limit(s|ed|ing)?`, `too many requests`, `throttling ?(error|exception)`, `service unavailable`)
	badKeyWording    = wording(`(invalid|incorrect) (x )?api ?key`, `api ?key (is )?(not valid|invalid|expired)`)
	blockedWording   = wording(`input was flagged`, `content management policy`, `content exists risk`)
)
