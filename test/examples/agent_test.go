package examples_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestAgentRunsEachToolOnceAndOnlyInsideItsFolder(t *testing.T) {
	agent, err := testbuild.Build("examples/agent", "plugins/llm-deepseek")
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Remove()
	calling := mock.Reply{ToolCalls: []mock.ToolCall{
		{ID: "1", Name: "list", Arguments: `{"path":"."}`},
		{ID: "2", Name: "read", Arguments: `{"path":"./notes.txt"}`},
		{ID: "3", Name: "read", Arguments: `{"path":"../private.txt"}`},
		{ID: "4", Name: "read", Arguments: `{"path":"link"}`},
	}}
	provider := mock.Start(mock.Sequence(calling.Spoil(mock.HalfToolCall), calling, mock.Reply{Text: "Done"}))
	defer provider.Close()

	home := t.TempDir()
	folder, config := filepath.Join(home, "project"), filepath.Join(home, "llmhost.yaml")
	if err := errors.Join(
		os.Mkdir(folder, 0o700),
		os.WriteFile(filepath.Join(folder, "notes.txt"), []byte("inside-text"), 0o600),
		os.WriteFile(filepath.Join(home, "private.txt"), []byte("outside-text"), 0o600),
		os.Symlink("../private.txt", filepath.Join(folder, "link")),
		os.WriteFile(config, fmt.Appendf(nil, "providers: {p: {plugin: llm-deepseek, baseURL: %q}}", provider.URL), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	plugins := agent.Folder(t, "llm-deepseek") + string(os.PathListSeparator) + programs.Folder(t, "llm-retry")
	cmd := exec.CommandContext(t.Context(), agent.Path("agent"), "-m", "p/m", "What is here?")
	cmd.Dir, cmd.Env = folder, []string{"HOME=" + home, "LLMHOST_STATE_DIR=" + home, "LLMHOST_CONFIG=" + config, "LLMHOST_PLUGINS_DIR=" + plugins}
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.HasSuffix(string(output), "Done\n") || strings.Count(string(output), "notes.txt") != 1 {
		t.Fatalf("got %v and:\n%s", err, output)
	}
	sent := string(provider.Requests()[2].Body)
	if !strings.Contains(sent, "- notes.txt") || strings.Count(sent, "inside-text") != 1 || strings.Contains(sent, "outside-text") {
		t.Errorf("the provider got %s", sent)
	}
}
