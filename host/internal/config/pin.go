package config

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Pin allows one content for the plugin of this name.
type Pin struct {
	Plugin string
	// SHA256 is in lower-case hex.
	SHA256 string
	Line   int
}

func (c *Config) readPins(v *value) error {
	entries, err := v.entries()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		pin := Pin{Plugin: entry.name, Line: entry.line}
		if err := entry.readFields(field{"sha256", into(&pin.SHA256, (*value).digest)}); err != nil {
			return err
		}
		if pin.SHA256 != "" {
			c.Pins = append(c.Pins, pin)
		}
	}
	return nil
}

func (v *value) digest() (string, error) {
	text, err := v.text()
	if sum, bad := hex.DecodeString(text); err != nil || bad != nil || len(sum) != sha256.Size {
		return "", v.errorf("must be 64 hexadecimal digits, as `llmhost plugins --json` shows them")
	}
	return strings.ToLower(text), nil
}

// Mismatch is the error for a plugin whose content has another hash.
func (c *Config) Mismatch(pin Pin, hash string) *Error {
	return &Error{File: c.Path, Line: pin.Line, Key: "plugins." + pin.Plugin + ".sha256", Message: "the file's SHA-256 is " + hash}
}
