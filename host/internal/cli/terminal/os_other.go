//go:build !windows

package terminal

import (
	"errors"
	"os"
	"syscall"
)

func enableEscapes(*os.File) bool { return true }

// ReaderGone reports whether a write failed because nobody reads the pipe any more.
func ReaderGone(err error) bool { return errors.Is(err, syscall.EPIPE) }
