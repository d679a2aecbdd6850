VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
TOOLS := $(CURDIR)/.tools
VENV := $(TOOLS)/venv
NODE_EXAMPLE := examples/typescript-mcp
GOLANGCI_LINT := $(TOOLS)/golangci-lint-v2.15.0/golangci-lint
STRIPE_MOCK := $(TOOLS)/stripe-mock-v0.208.0/stripe-mock
PLATFORMS ?= $(shell go env GOOS)/$(shell go env GOARCH)
BUILD := CGO_ENABLED=0 go build -ldflags "-X main.version=$(VERSION)"
BENCH := scripts/test -timeout 0 -run '^$$' -bench

.PHONY: build test test-tools soak bench lint docs dist services services-stop

build: ## bin/waybill
	$(BUILD) -o bin/waybill ./cmd/waybill

test: $(STRIPE_MOCK) ## Every test that this machine can run. ARGS go to `go test`.
	WAYBILL_TEST_STRIPE_MOCK=$(STRIPE_MOCK) scripts/test $(ARGS)

test-tools: $(VENV)/installed $(NODE_EXAMPLE)/node_modules ## What the examples' tests need. Needs Python 3.11 and Node.js 20.

soak: ## The long runs of docs/guarantees.md. BOOKINGS replaces the million.
	BOOKINGS=$(BOOKINGS) scripts/soak

bench: ## Times each tool on each way in, and the long commands: see docs/performance.md. ONLY picks other benchmarks.
	$(if $(ONLY),,$(BENCH) Tools -benchtime 100x ./tests)
	$(BENCH) '$(or $(ONLY),MCPAgainstHTTP|Commands)' -benchtime 1x ./tests

lint: $(GOLANGCI_LINT) test-tools
	go vet ./...
	$(GOLANGCI_LINT) run ./...
	$(VENV)/bin/ruff check examples
	$(VENV)/bin/ruff format --check examples
	for example in examples/python-*; do $(VENV)/bin/mypy --strict $$example || exit; done
	cd $(NODE_EXAMPLE) && npm run --silent lint
	$(VENV)/bin/shellcheck $$(git grep -lE '^#!/(usr/bin/env bash|bin/sh)')

docs: ## The generated pages.
	go test ./internal/engine ./cmd/waybill -run Reference -update
	go run ./cmd/waybill tools check --update
	go run ./cmd/waybill tools check --tools examples/tools --update

dist: ## An archive in dist/ for each of PLATFORMS, such as "linux/arm64 darwin/arm64".
	for platform in $(PLATFORMS); do \
		name=waybill-$(VERSION)-$${platform%/*}-$${platform#*/} && mkdir -p dist/$$name && \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD) -o dist/$$name/ ./cmd/waybill && \
		cp -R README.md CHANGELOG.md CREDITS.md docs dist/$$name && \
		tar -C dist -czf dist/$$name.tar.gz $$name && rm -r dist/$$name || exit; \
	done

services: ## Kafka and PostgreSQL on loopback, until services-stop.
	@scripts/services start

services-stop:
	@scripts/services stop

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(STRIPE_MOCK):
	GOBIN=$(@D) go install github.com/stripe/stripe-mock@v0.208.0

$(VENV)/installed: examples/requirements-dev.txt $(wildcard examples/*/requirements.txt)
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet $(addprefix -r ,$^)
	touch $@

$(NODE_EXAMPLE)/node_modules: $(NODE_EXAMPLE)/package.json
	cd $(NODE_EXAMPLE) && npm install --no-audit --no-fund
	touch $@
