// Command llmhost asks language models through adapter plugins. See docs/command.md.
package main

import (
	"os"

	"github.com/llmhost/llmhost/host/internal/cli"
)

func main() { os.Exit(cli.Main()) }
