package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// watchSignals returns a context that SIGTERM ends, and SIGINT too unless a.onInterrupt takes it.
func (a *app) watchSignals() context.Context {
	ctx, end := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		for received := range signals {
			if stop := a.onInterrupt.Load(); stop != nil && received == os.Interrupt {
				(*stop)()
			} else {
				end(fmt.Errorf("%v signal received", received))
			}
		}
	}()
	return ctx
}
