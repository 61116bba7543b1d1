// Package plugintest tries a plugin as a black box. It runs the program as a host
// would, so the plugin may be written in any language.
//
// An adapter is asked for answers only after it has accepted a baseURL that points
// at the faulty provider of package mock, and only with a made-up key.
package plugintest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// defaultTimeout leaves an interpreter time to load on a busy machine.
const defaultTimeout = 10 * time.Second

// Options adjusts a check. The zero value suits most plugins.
type Options struct {
	// Route is the route to try. The default is the first that the plugin offers, else "check".
	Route string
	// Model is the model to ask for. The default is the route's own, else "mock".
	Model string
	// Settings is a JSON object with what else the route needs. The check adds baseURL.
	Settings string
	// SkipProvider leaves out the rules that ask an adapter for an answer.
	SkipProvider bool
	// Timeout is the deadline of each rule. The default is 10 s.
	Timeout time.Duration
	// Progress, if set, is given each result as soon as it is known.
	Progress func(Result)
}

// Status says how a rule went.
type Status string

// The statuses.
const (
	Pass Status = "pass"
	Fail Status = "fail"
	Skip Status = "skip"
)

// Result is the outcome of one rule.
type Result struct {
	Rule   string
	Status Status
	// Detail says what held, what went wrong, or why the rule was skipped. It may
	// quote the plugin, so clean it before it goes to a terminal.
	Detail string
	// Mend tells the author what to change. Only a failure has one.
	Mend string
}

// Report holds a result for each rule, in the order in which they ran.
type Report struct{ Results []Result }

// OK reports whether no rule failed.
func (r Report) OK() bool {
	return !slices.ContainsFunc(r.Results, func(result Result) bool { return result.Status == Fail })
}

// Check tries the plugin at path: a program, or a folder NAME that holds the program
// NAME or NAME.ext. It leaves no process behind. If ctx ends, the rule in hand fails
// and the report stops there.
func Check(ctx context.Context, path string, options Options) Report {
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	c := &checker{path: path, options: options}
	defer c.discard()
	var report Report
	for _, r := range rules() {
		result := c.apply(ctx, r)
		report.Results = append(report.Results, result)
		if options.Progress != nil {
			options.Progress(result)
		}
		if result.Status == Fail && ctx.Err() != nil {
			break
		}
	}
	return report
}

// T is the part of [testing.T] that [Test] uses, so that a program which only calls
// [Check] does not link package testing.
type T[Self any] interface {
	Context() context.Context
	Run(name string, test func(Self)) bool
	Errorf(format string, args ...any)
	Skip(args ...any)
}

// Test runs [Check] and reports each rule as a subtest of t, a [*testing.T].
func Test[Self T[Self]](t Self, path string, options Options) {
	for _, result := range Check(t.Context(), path, options).Results {
		t.Run(result.Rule, func(t Self) {
			switch result.Status {
			case Fail:
				t.Errorf("%s\nmend: %s", result.Detail, result.Mend)
			case Skip:
				t.Skip(result.Detail)
			case Pass:
			}
		})
	}
}

// skipped is the error of a rule that does not apply.
type skipped string

func (s skipped) Error() string { return string(s) }

// mendable is a failure with a better mend than its rule's usual one.
type mendable struct {
	error
	mend string
}

func (c *checker) apply(parent context.Context, r rule) Result {
	ctx, cancel := context.WithTimeoutCause(parent, c.options.Timeout, fmt.Errorf("the deadline of %v passed", c.options.Timeout))
	defer cancel()
	err := context.Cause(ctx)
	if err == nil {
		err = c.prepare(ctx, r.needs)
	}
	if err == nil {
		err = r.try(c, ctx)
	}
	if err == nil {
		return Result{Rule: r.name, Status: Pass, Detail: r.holds}
	}
	if reason, ok := errors.AsType[skipped](err); ok {
		return Result{Rule: r.name, Status: Skip, Detail: string(reason)}
	}
	c.discard() // Whatever state the failure left must not reach the next rule.
	if better, ok := errors.AsType[mendable](err); ok {
		r.mend = better.mend
	}
	return Result{Rule: r.name, Status: Fail, Detail: shorten(err.Error()), Mend: r.mend}
}

func shorten(text string) string {
	const limit = 3000 // Room for a dead plugin's last words.
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
