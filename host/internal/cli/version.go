package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/internal/buildinfo"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(a.stdout, "llmhost", version())
			return wrote(err)
		},
	}
}

func version() string {
	return fmt.Sprintf("%s (%s, %s/%s)", buildinfo.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
