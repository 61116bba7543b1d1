package main

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/llmhost/llmhost/sdk/plugintest"
)

func TestKeepsThePluginProtocol(t *testing.T) {
	program := filepath.Join(t.TempDir(), name+".exe") // Windows needs the extension, and no system minds it.
	build := exec.Command("go", "build", "-o", program)
	build.Env = append(build.Environ(), "CGO_ENABLED=0") // So that it runs on any machine of this kind.
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	plugintest.Test(t, program, plugintest.Options{Timeout: time.Minute})
}
