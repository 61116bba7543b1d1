package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/internal/launch"
)

func (a *app) pluginsRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Delete a plugin from the plugins folder",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return a.remove(args[0]) },
	}
}

// remove deletes the copy that the host uses, and names the one that this uncovers.
// The name is only compared with what the folders hold, so it cannot lead out of them.
func (a *app) remove(name string) error {
	dirs, err := a.pluginFolders()
	if err != nil {
		return err
	}
	var found []string
	for _, dir := range dirs {
		paths, err := pluginsNamed(dir, name)
		if err != nil {
			return err
		}
		found = append(found, paths...)
	}
	if len(found) == 0 {
		return fmt.Errorf("there is no plugin named %q in %s", name, join(dirs))
	}
	if err := removePlugin(found[0]); err != nil {
		return err
	}
	if len(found) > 1 {
		return a.printLine(fmt.Sprintf("Removed %s\n%s takes its place", found[0], found[1]))
	}
	return a.printLine("Removed " + found[0])
}

// pluginFolders gives at least one folder. It opens no host, so it starts no plugin, and the folders need not exist.
func (a *app) pluginFolders() ([]string, error) {
	cfg, err := config.Load(a.configFile, os.Getenv)
	if err != nil {
		return nil, err
	}
	dirs, _ := cfg.PluginDirs(a.pluginDirs, os.Getenv)
	if len(dirs) == 0 {
		return nil, errors.New("there is no plugins folder; name one with --plugins")
	}
	return dirs, nil
}

// pluginsNamed lists the files and folders in dir that the host would load under this name.
func pluginsNamed(dir, name string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if program, ok := launch.Find(path); ok && entry.Name()[0] != '.' && launch.Name(program) == name {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// removePlugin renames first, so that a running host never sees half a folder. Of a link, only the link goes.
func removePlugin(path string) error {
	bin, err := os.MkdirTemp(filepath.Dir(path), ".remove-")
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(path, filepath.Join(bin, filepath.Base(path))), os.RemoveAll(bin))
}
