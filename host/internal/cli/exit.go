package cli

import (
	"errors"
	"fmt"

	"github.com/llmhost/llmhost/host/internal/cli/terminal"
)

// exitStatus is the error of a command that has already said what went wrong.
type exitStatus int

const (
	exitOK          exitStatus = 0
	exitFailed      exitStatus = 1
	exitUsage       exitStatus = 2
	exitInterrupted exitStatus = 130
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// outputError says that stdout could not be written.
type outputError struct{ error }

func (e outputError) Unwrap() error { return e.error }

func wrote(err error) error {
	if err == nil {
		return nil
	}
	return outputError{err}
}

// exit reports a command's error. One of no known kind is wrong usage or configuration.
func (a *app) exit(err error, interrupted bool) exitStatus {
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	switch {
	case err == nil:
		return exitOK
	case interrupted:
		return exitInterrupted
	case terminal.ReaderGone(err):
		return exitOK // As in `llmhost run | head`: the reader has all that it wants.
	}
	a.console.Say(terminal.Bad, "llmhost: "+err.Error())
	if _, ok := errors.AsType[outputError](err); ok {
		return exitFailed
	}
	return exitUsage
}
