package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host/internal/scaffold"
)

func (a *app) pluginsNewCommand() *cobra.Command {
	var language string
	cmd := &cobra.Command{
		Use:     "new NAME",
		Short:   "Write a working adapter's project in the folder NAME",
		Example: "  llmhost plugins new acme --lang python",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := args[0]
			project, err := scaffold.New(name, language)
			if err != nil {
				return err
			}
			if err := project.Write(name); err != nil {
				return err
			}
			_, err = fmt.Fprintf(a.stdout, "Wrote %s; its README.md says more. Next:\n\n  cd %[1]s\n  %s\n  llmhost plugins check ./%s\n",
				name, project.Build(), project.Executable())
			return wrote(err)
		},
	}
	cmd.Flags().StringVar(&language, "lang", "go", "the `language`: "+strings.Join(scaffold.Languages(), ", "))
	completeWith(cmd, "lang", scaffold.Languages()...)
	return cmd
}
