// Package llmhost holds the source from which `llmhost plugins new` writes projects.
// To make calls, see package host; to write a plugin, see package sdk.
package llmhost

import (
	"embed"
	"io/fs"
)

//go:embed go.mod go.sum proto/llmhost/v1
//go:embed sdk/*.go sdk/*/*.go sdk/*/*/*.go sdk/*/*/*/*.go
//go:embed internal/buildinfo/*.go internal/heap/*.go internal/jsontext/*.go internal/launch/*.go internal/protocol/*.go
//go:embed examples/proto/health.proto examples/go-chat/*.go
//go:embed examples/python-chat/*.py examples/python-chat/*.toml examples/python-chat/*.txt
//go:embed examples/node-chat/*.*js examples/node-chat/*.json examples/node-chat/*.ts examples/node-chat/.npmrc
var source embed.FS

// Source returns the SDK, the packages that it imports and the example adapters, under
// their paths in this module. Which files it holds may change with any version.
func Source() fs.FS { return source }
