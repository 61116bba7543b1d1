package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/llmhost/llmhost/sdk/plugintest"
)

func TestKeepsThePluginProtocol(t *testing.T) {
	program := filepath.Join(t.TempDir(), name+".exe") // Windows needs the extension, and no system minds it.
	if output, err := exec.Command("go", "build", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	plugintest.Test(t, program, plugintest.Options{})
}
