package terminal

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes asks the console to obey escape sequences, and reports whether it will.
func enableEscapes(file *os.File) bool {
	console := windows.Handle(file.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// ReaderGone reports whether a write failed because nobody reads the pipe any more.
func ReaderGone(err error) bool {
	return errors.Is(err, windows.ERROR_NO_DATA) || errors.Is(err, windows.ERROR_BROKEN_PIPE)
}
