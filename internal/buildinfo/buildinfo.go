// Package buildinfo tells which version of llmhost a program was built from.
package buildinfo

import "runtime/debug"

const module = "github.com/llmhost/llmhost"

// stamped is set by the Makefile, through the linker.
var stamped string

// Version is the stamped version, else the module's, else "dev".
func Version() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "dev"
}
