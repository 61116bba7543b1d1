package scaffold

import (
	_ "embed"
	"io/fs"
	"path"
	"strings"

	"github.com/llmhost/llmhost"
)

const (
	sdkModule = "github.com/llmhost/llmhost"
	sdkFolder = "third_party/llmhost"
)

//go:embed readme.md.tmpl
var readme string

// tree holds the text of files by their paths, with slashes.
type tree map[string]string

func (p *Project) files() (tree, error) {
	source, err := read(llmhost.Source())
	if err != nil {
		return nil, err
	}
	files := tree{
		"proto/plugin.proto": source["proto/llmhost/v1/plugin.proto"],
		"proto/health.proto": source["examples/proto/health.proto"],
		".gitignore":         p.rename(p.language.ignored),
		"README.md":          p.readme(),
	}
	for name, text := range source {
		if dir, file := path.Split(name); dir == "examples/"+p.language.example()+"/" {
			files[p.rename(file)] = p.rename(text)
		}
	}
	if p.language.name == "go" {
		p.addSDK(files, source)
	}
	return files, nil
}

func read(files fs.FS) (tree, error) {
	all := tree{}
	return all, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		all[name] = string(data)
		return err
	})
}

// addSDK makes the project a module with its own copy of the SDK, and the SDK's
// requirements and sums, so that it builds at once and without fetching llmhost.
func (p *Project) addSDK(files, source tree) {
	for name, text := range source {
		if !strings.HasPrefix(name, "examples/") && !strings.HasSuffix(name, "_test.go") {
			files[path.Join(sdkFolder, name)] = text
		}
	}
	files["go.sum"] = source["go.sum"]
	files["go.mod"] = strings.Replace(source["go.mod"], "module "+sdkModule, "module example.com/"+p.name, 1) +
		"\nrequire " + sdkModule + " v0.0.0\n\nreplace " + sdkModule + " => ./" + sdkFolder + "\n"
}

func (p *Project) readme() string {
	return strings.NewReplacer(
		"{name}", p.name, "{key}", keyVariable(p.name), "{build}", p.Build(), "{executable}", p.Executable(),
		"{source}", p.rename(p.language.source), "{note}", p.language.note,
	).Replace(readme)
}
