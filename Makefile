PREFIX  ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
DIST    ?= dist

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
PLUGINS    = $(notdir $(wildcard plugins/*))
# Archives carry the commit's time, so that packing it again gives the same bytes.
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo 946684800)

RELEASE  = -ldflags '-s -w -X github.com/llmhost/llmhost/internal/buildinfo.stamped=$(VERSION)'
# The host refuses a plugin that other users can write to.
GOBUILD  = umask 022 && go build $(RELEASE)
BUF      ?= go tool -modfile=tools/buf/go.mod buf
GOLANGCI ?= $(shell go tool -modfile=tools/lint/go.mod -n golangci-lint)

# Compiling is most of the time that checks take, so they share two sets of flags. Programs are
# built as for a release. Tests and linters get the race detector, if there is a C compiler for it.
HAS_CC := $(shell go env CGO_ENABLED)
export CGO_ENABLED = 0
export GOFLAGS += -trimpath -gcflags=all=-dwarf=false
# The official SDKs, which tests use as clients, would take a minute to optimize.
CHECKED  = $(if $(filter 1,$(HAS_CC)),-race) $(foreach sdk,openai anthropics,'-gcflags=github.com/$(sdk)/...=-N -l -dwarf=false')
RACETEST = CGO_ENABLED=$(HAS_CC) go test $(CHECKED) -vet=off -count=1
GOTEST   = go test -vet=off -count=1
TAGS     = chaos,clients,examples,install,page

NODE_MODULES = examples/node-chat/node_modules/.package-lock.json
CLIENTS      = test/clients/node_modules/.package-lock.json
PAGE         = test/page/node_modules/.package-lock.json

.PHONY: build test test-postgres test-examples test-clients test-page lint lint-page lint-examples bench chaos limits fuzz demo generate install uninstall dist cross test-install clean

build:
	$(GOBUILD) -o bin/ ./host/cmd/llmhost
	$(GOBUILD) -o bin/plugins/ ./plugins/...

# Tests build and run programs, whose sources the test cache would not notice.
test:
	$(RACETEST) ./...

# The suites of the journal and the conversations, on a throwaway server. Needs Debian's postgresql.
test-postgres:
	pg_virtualenv -t sh -c 'export LLMHOST_TEST_POSTGRES="postgres://$$PGUSER:$$PGPASSWORD@$$PGHOST:$$PGPORT/postgres" && \
		$(GOTEST) ./host/journal ./host/internal/database ./test/sessions && $(GOTEST) -run Replicas ./host/cmd/llmhost'

# Needs Node.js, and a Python with grpcio and grpcio-tools.
test-examples: $(NODE_MODULES)
	$(GOTEST) -tags examples ./test/examples

# Needs Linux, Node.js, unshare and ip. The agents run where there is only loopback.
test-clients: $(CLIENTS)
	go mod download
	$(GOTEST) -tags clients -exec "unshare -rn sh -c 'ip link set lo up && exec \"\$$@\"' sh" ./test/clients

# Needs git, tar and sha256sum. The clone that it installs from has only what is committed.
test-install:
	$(GOTEST) -tags install ./test/install

# Needs Node.js, and chromium on PATH.
test-page: $(PAGE)
	$(GOTEST) -tags page ./test/page

lint-page: $(PAGE)
	cd test/page && npm run --silent lint

$(PAGE): test/page/package-lock.json
	cd test/page && npm ci --include=dev --no-audit --no-fund --ignore-scripts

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
	CGO_ENABLED=$(HAS_CC) go vet $(CHECKED) -tags $(TAGS) ./...
	CGO_ENABLED=$(HAS_CC) GOFLAGS="$(GOFLAGS) $(CHECKED)" $(GOLANGCI) run --build-tags $(TAGS)
	$(BUF) lint

# Both need Linux. BENCH takes flags such as -only Memory.
bench: build
	go run ./test/bench $(BENCH)

CALLS ?= 10000
SEED  ?= 1
chaos:
	$(GOTEST) -tags chaos -v -timeout 30m ./test/chaos -calls $(CALLS) -seed $(SEED)

# Needs Linux and prlimit. LIMITS takes flags such as -divide 1, which needs 6 GB of memory.
limits:
	$(GOTEST) -tags chaos -v -timeout 30m ./test/limits $(LIMITS)

# The Messages target goes by its file, since another test of that package needs Anthropic's SDK.
FUZZTIME ?= 3m
FUZZ      = go test -vet=off -run '^$$' -fuzz Fuzz -fuzztime $(FUZZTIME) -fuzzminimizetime 0
fuzz:
	$(FUZZ) ./host/gateway/internal/chat
	$(FUZZ) ./host/gateway/internal/responses
	$(FUZZ) ./host/gateway/internal/messages/parse_test.go
	$(FUZZ) ./host/gateway/internal/jsondoc
	$(FUZZ) ./internal/protocol

demo: build
	bin/llmhost demo

generate:
	$(BUF) generate
	go generate ./...

# Sets $bin and $libexec. The paths go through the environment, where spaces and quotes are safe.
# Not every shell expands the ~ in PREFIX=~/x.
install uninstall: export INSTALL_PREFIX = $(PREFIX)
install uninstall: export INSTALL_DESTDIR = $(DESTDIR)
LOCATE = absolute() { case $$1 in '' | /*) printf %s "$$1";; '~' | '~/'*) printf %s "$$HOME$${1\#?}";; *) printf %s "$$PWD/$$1";; esac; }; \
	root=$$(absolute "$$INSTALL_DESTDIR")$$(absolute "$$INSTALL_PREFIX"); bin=$$root/bin; libexec=$$root/libexec/llmhost

# Each file arrives by a rename, so a running gateway never finds one missing or half written.
install: build
	@set -e; $(LOCATE); umask 022; mkdir -p "$$bin"; install -d -m 755 "$$libexec"; \
	put() { install -m 755 "$$1/$$2" "$$3/.$$2.new"; mv -f "$$3/.$$2.new" "$$3/$$2"; }; \
	for plugin in $(PLUGINS); do put bin/plugins $$plugin "$$libexec"; done; \
	put bin llmhost "$$bin"; \
	printf 'Installed %s, with its plugins in %s\n' "$$bin/llmhost" "$$libexec"

uninstall:
	@set -e; $(LOCATE); rm -f "$$bin/llmhost"; \
	for plugin in $(PLUGINS); do rm -f "$$libexec/$$plugin"; done; \
	if [ -d "$$libexec" ] && [ -z "$$(ls -A "$$libexec")" ]; then rmdir "$$libexec"; fi; \
	printf 'There is now no %s, and none of its plugins in %s\n' "$$bin/llmhost" "$$libexec"

dist:
	go run ./internal/dist -out '$(DIST)' -version '$(VERSION)' -time '$(SOURCE_DATE_EPOCH)' -platforms '$(PLATFORMS)' -- $(RELEASE)

# Compiles and links for the other platforms, and keeps nothing. Optimizing would only take longer.
cross:
	@set -e; for platform in $(filter-out $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH),$(PLATFORMS)); do \
		echo "compiling for $$platform"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} GOGC=400 \
			go build -gcflags 'all=-N -l -dwarf=false' $(RELEASE) ./host/cmd/llmhost ./plugins/...; \
	done

clean:
	rm -rf bin dist
