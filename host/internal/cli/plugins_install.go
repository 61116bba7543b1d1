package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/sdk/plugintest"
)

// Installed files are not writable by others, whatever their source was: the host would refuse them.
const (
	programMode = 0o755
	dataMode    = 0o644
)

func (a *app) pluginsInstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install PATH",
		Short: "Check a plugin and put it in the plugins folder, in place of an earlier version",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dirs, err := a.pluginFolders()
			if err != nil {
				return err
			}
			source, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			return a.install(cmd.Context(), source, dirs[0])
		},
	}
}

// install checks the copy, not the source, since that is what will run. The copy
// waits in a dot-folder, which a running host ignores.
func (a *app) install(ctx context.Context, source, dir string) error {
	base := filepath.Base(source)
	if err := installable(source); err != nil {
		return err
	}
	defer removeEmpty(missingFolders(dir))
	if err := os.MkdirAll(dir, programMode); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(dir, ".install-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	staged := filepath.Join(stage, base)
	if err := copyPlugin(ctx, source, staged); err != nil {
		return fmt.Errorf("copy %s: %w", source, err)
	}
	if err := a.vet(ctx, staged); err != nil {
		return err
	}
	program, _ := launch.Find(staged) // It has just run.
	name, target := launch.Name(program), filepath.Join(dir, base)
	if err := putInPlace(staged, target, name); err != nil {
		return err
	}
	return a.printLine(fmt.Sprintf("Installed %s as %s", name, target))
}

// installable lets a file without its run bit pass, as a download is. The copy gets one.
func installable(source string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	base := filepath.Base(source)
	if base[0] == '.' {
		return fmt.Errorf("the host ignores %s, because its name starts with a dot", base)
	}
	if _, ok := launch.Find(source); !ok && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is neither a file nor a folder that holds a program called %s or %[2]s.EXT", source, base)
	}
	return nil
}

func (a *app) vet(ctx context.Context, path string) error {
	checked := plugintest.Check(ctx, path, plugintest.Options{SkipProvider: true})
	if err := ctx.Err(); err != nil || checked.OK() {
		return err
	}
	for _, result := range checked.Results {
		if result.Status == plugintest.Fail {
			a.console.Say(terminal.Bad, resultLines(result))
		}
	}
	a.console.Say(terminal.Bad, "llmhost: "+filepath.Base(path)+" was not installed")
	return exitFailed
}

// missingFolders lists dir and those of its parents that do not exist, innermost first.
func missingFolders(dir string) (missing []string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

func removeEmpty(dirs []string) {
	for _, dir := range dirs {
		_ = os.Remove(dir) // It fails for one that holds the plugin.
	}
}

// putInPlace renames staged to target, and then retires the same plugin under other file names.
func putInPlace(staged, target, name string) error {
	earlier, err := pluginsNamed(filepath.Dir(target), name)
	if err != nil {
		return err
	}
	if err := os.Rename(staged, target); err != nil {
		if _, isPlugin := launch.Find(target); !isPlugin {
			return fmt.Errorf("%s is in the way: %w", target, err)
		}
		if err := swap(staged, target); err != nil {
			return err
		}
	}
	installed, err := os.Lstat(target)
	for _, path := range earlier {
		// Compared as files, since a name in another case may be the same file.
		if info, statErr := os.Lstat(path); err == nil && statErr == nil && !os.SameFile(info, installed) {
			err = removePlugin(path)
		}
	}
	return err
}

// swap does in two steps what one rename cannot, where either side is a folder.
func swap(staged, target string) error {
	aside := staged + ".old"
	if err := os.Rename(target, aside); err != nil {
		return err
	}
	if err := os.Rename(staged, target); err != nil {
		return errors.Join(err, os.Rename(aside, target))
	}
	return nil
}

// copyPlugin follows source if it is a link, and keeps the links inside a folder as they are.
func copyPlugin(ctx context.Context, source, staged string) error {
	root, err := filepath.EvalSymlinks(source)
	if err != nil {
		return err
	}
	stage, err := os.Stat(filepath.Dir(staged))
	if err != nil {
		return err
	}
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		switch target := staged + path[len(root):]; {
		case os.SameFile(info, stage):
			return errors.New("the plugins folder is inside it")
		case info.IsDir():
			return os.Mkdir(target, programMode) //nolint:gosec // The target is in a folder that only we can enter.
		case info.Mode()&fs.ModeSymlink != 0:
			return copyLink(path, target)
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is not a regular file", path)
		case path == root || info.Mode()&0o111 != 0:
			return copyFile(path, target, programMode)
		default:
			return copyFile(path, target, dataMode)
		}
	})
}

func copyLink(source, target string) error {
	destination, err := os.Readlink(source)
	if err != nil {
		return err
	}
	return os.Symlink(destination, target)
}

func copyFile(source, target string, mode fs.FileMode) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(mode), out.Sync(), out.Close())
}
