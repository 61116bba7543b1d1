package sdk

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
)

// Refuse returns the failure for a request that the adapter will not send, such
// as one with an option that the provider cannot honour. Name the option.
func Refuse(code llm.Code, format string, args ...any) *llm.Failure {
	return llm.Failf(code, format, args...).WithOrigin(llm.OriginPlugin)
}

// asFailure keeps a failure's facts, and the words of whatever wraps it.
func asFailure(err error) *llm.Failure {
	if f, ok := errors.AsType[*llm.Failure](err); ok && f != nil {
		return f.WithMessage(strings.Replace(err.Error(), f.Error(), f.Message(), 1))
	}
	return llm.Failf(llm.CodeUnknown, "%v", err).WithOrigin(llm.OriginPlugin)
}

// guarded turns a panic into a failure, so that the process's other calls go on.
func guarded(ctx context.Context, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			Logger(ctx).Error("recovered from a panic", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = llm.Failf(llm.CodePluginPanic, "the plugin panicked: %v", cause).WithOrigin(llm.OriginPlugin)
		}
	}()
	return work()
}
