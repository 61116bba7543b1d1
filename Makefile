PREFIX  ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

GOBUILD  = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X github.com/llmhost/llmhost/internal/buildinfo.stamped=$(VERSION)'
BUF      = go tool -modfile=tools/buf/go.mod buf
GOLANGCI = go tool -modfile=tools/lint/go.mod golangci-lint
# The race detector needs a C compiler, which a machine with only Go and make lacks.
RACE    := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

NODE_MODULES = examples/node-chat/node_modules/.package-lock.json
CLIENTS      = test/clients/node_modules/.package-lock.json

.PHONY: build test test-postgres test-examples test-clients lint lint-examples demo generate install clean

build:
	$(GOBUILD) -o bin/ ./host/cmd/llmhost
	$(GOBUILD) -o bin/plugins/ ./plugins/...

# Tests build and run programs, whose sources the test cache would not notice.
test:
	go test -count=1 $(RACE) ./...

# The suites of the journal and the conversations, on a throwaway server. Needs Debian's postgresql.
test-postgres:
	pg_virtualenv -t sh -c 'export LLMHOST_TEST_POSTGRES="postgres://$$PGUSER:$$PGPASSWORD@$$PGHOST:$$PGPORT/postgres" && \
		go test -count=1 $(RACE) ./host/journal ./test/sessions && go test -count=1 $(RACE) -run Replicas ./host/cmd/llmhost'

# Needs Node.js, and a Python with grpcio and grpcio-tools.
test-examples: $(NODE_MODULES)
	go test -count=1 -tags examples ./test/examples

# Needs Linux, Node.js, unshare and ip. The agents run where there is only loopback.
test-clients: $(CLIENTS)
	go mod download
	go test -count=1 -tags clients -exec "unshare -rn sh -c 'ip link set lo up && exec \"\$$@\"' sh" ./test/clients

# Needs Node.js, ruff and mypy.
lint-examples: $(NODE_MODULES)
	cd examples/node-chat && npm run --silent lint
	cd examples/python-chat && ruff check --no-cache . && mypy --cache-dir=/dev/null .

$(NODE_MODULES): examples/node-chat/package-lock.json
	cd examples/node-chat && npm ci --include=dev --no-audit --no-fund --ignore-scripts

# opencode's install script puts its program in place.
$(CLIENTS): test/clients/package.json
	cd test/clients && npm install --no-package-lock --no-audit --no-fund
	touch $@

lint:
	go vet -tags examples,clients ./...
	$(GOLANGCI) run
	$(BUF) lint

demo: build
	bin/llmhost demo

generate:
	$(BUF) generate
	go generate ./...

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin' '$(DESTDIR)$(PREFIX)/libexec/llmhost'
	install -m 755 bin/llmhost '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/plugins/* '$(DESTDIR)$(PREFIX)/libexec/llmhost'

clean:
	rm -rf bin dist
