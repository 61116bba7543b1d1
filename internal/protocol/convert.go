package protocol

import (
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// enum lists the Go names of a protobuf enum, by number. What one side does not
// know becomes the other's zero value.
type enum[Name ~string, Number ~int32] []Name

func (e enum[Name, Number]) number(name Name) Number {
	return Number(Int32(max(slices.Index(e, name), 0)))
}

func (e enum[Name, Number]) name(number Number) Name {
	if number < 0 || int(number) >= len(e) {
		return ""
	}
	return e[number]
}

var (
	roles      = enum[llm.Role, pb.Role]{"", llm.RoleSystem, llm.RoleUser, llm.RoleAssistant}
	cacheHints = enum[llm.CacheHint, pb.CacheHint]{"", llm.CacheShort, llm.CacheLong}
	toolKinds  = enum[llm.ToolKind, pb.ToolKind]{"", llm.ToolFunction, llm.ToolFreeForm, llm.ToolOpaque}
	toolModes  = enum[llm.ToolMode, pb.ToolMode]{"", llm.ToolsAuto, llm.ToolsNone, llm.ToolsRequired}
	blockKinds = enum[llm.BlockKind, pb.BlockKind]{"", llm.BlockText, llm.BlockReasoning, llm.BlockToolCall, llm.BlockOpaque}
	origins    = enum[llm.Origin, pb.Origin]{"", llm.OriginProvider, llm.OriginPlugin, llm.OriginHost}
	retryModes = enum[llm.RetryMode, pb.RetryMode]{"", llm.RetryNormal, llm.RetryAlways}
	reasons    = enum[llm.FinishReason, pb.FinishReason]{
		"", llm.FinishStop, llm.FinishToolCalls, llm.FinishMaxTokens, llm.FinishError, llm.FinishAborted,
	}
)

// Text makes a string fit for protobuf, which refuses a whole message for one invalid byte.
func Text(s string) string {
	if utf8.ValidString(s) { // Many times faster than ToValidUTF8's own scan.
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// Int32 narrows n, saturating.
func Int32(n int) int32 {
	switch {
	case n > math.MaxInt32:
		return math.MaxInt32
	case n < math.MinInt32:
		return math.MinInt32
	default:
		return int32(n)
	}
}

// Duration reads milliseconds, saturating.
func Duration(ms int64) time.Duration {
	const limit = math.MaxInt64 / int64(time.Millisecond)
	return time.Duration(min(max(ms, -limit), limit)) * time.Millisecond
}

// Each converts a slice, keeping nil for none.
func Each[From, To any](from []From, convert func(From) To) []To {
	if len(from) == 0 {
		return nil
	}
	to := make([]To, len(from))
	for i := range from {
		to[i] = convert(from[i])
	}
	return to
}

func optional[From, To any](from *From, convert func(From) To) *To {
	if from == nil {
		return nil
	}
	return new(convert(*from))
}

func fromString[T ~string](s string) T { return T(s) }

func toString[T ~string](s T) string { return Text(string(s)) }
