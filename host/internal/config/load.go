package config

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Load reads the file at path, else at $LLMHOST_CONFIG, else llmhost/llmhost.yaml
// in the user's config directory. Only the last may be absent. An error is an [*Error].
func Load(path string, getenv func(string) string) (*Config, error) {
	named := expandHome(cmp.Or(path, getenv("LLMHOST_CONFIG")), getenv)
	c := &Config{
		Path:    named,
		Gateway: Gateway{Listen: DefaultListen, Delivery: "live", RetryWindow: DefaultRetryWindow, MaxCalls: DefaultMaxCalls},
		Journal: Journal{RetentionDays: DefaultRetentionDays, MaxCalls: DefaultJournalCalls},
	}
	if named == "" {
		dir := configHome(getenv)
		if dir == "" {
			return c, nil
		}
		c.Path = filepath.Join(dir, "llmhost.yaml")
	}
	data, err := readFile(c.Path)
	if named == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
		return c, nil
	}
	if err == nil {
		err = c.read(data, getenv)
	}
	if err != nil {
		return nil, inFile(c.Path, err)
	}
	return c, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileBytes+1))
}

func inFile(path string, err error) *Error {
	if mistake, ok := errors.AsType[*Error](err); ok {
		mistake.File = path
		return mistake
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: path, Message: "cannot read the configuration: " + err.Error()}
}

func (c *Config) read(data []byte, getenv func(string) string) error {
	root, err := parse(data)
	if err != nil {
		return err
	}
	var aliases *value
	err = root.readFields(
		field{"defaultModel", into(&c.DefaultModel, (*value).text)},
		field{"pluginsDir", func(v *value) error { return c.readPluginsDir(v, getenv) }},
		field{"plugins", c.readPins},
		field{"providers", c.readRoutes},
		field{"aliases", func(v *value) error { aliases = v; return nil }},
		field{"gateway", c.Gateway.read},
		field{"journal", c.Journal.read},
	)
	if err != nil || aliases == nil {
		return err
	}
	return c.readAliases(aliases) // Last, because it needs the routes.
}

func (c *Config) readPluginsDir(v *value, getenv func(string) string) error {
	dir, err := v.text()
	if err != nil {
		return err
	}
	dir = expandHome(dir, getenv)
	if startsAtHome(dir) {
		return v.errorf("starts with ~, but the home directory is not known")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(c.Path), dir)
	}
	if c.PluginsDir, err = filepath.Abs(dir); err != nil {
		return v.errorf("%v", err)
	}
	return nil
}
