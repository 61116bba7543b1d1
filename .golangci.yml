version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - gosec
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gosec:
      excludes:
        - G204 # Starting the programs that the user names is this product's job,
        - G304 # and so is opening the files that they name.
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go|/testdata/
        linters: [gosec]
      - path: _test\.go
        text: "stringsbuilder:"
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/llmhost/llmhost
