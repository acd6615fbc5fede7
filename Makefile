# Every build uses the same flags, so the project and its tools share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := -buildvcs=false -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -s -w -X github.com/trainyard-dev/trainyard/internal/version.Version=$(VERSION)

# The longest first, so that both fleets end together.
SUITES := $(addprefix ./test/multicluster/suite/,kueue core joining safety gateway archive lifecycle room chaos)
UNIT = $$(go list ./... | grep -Ev '/test/multicluster/(fleet|suite)(/|$$)')
FLEET_TOOLS := etcd kube-apiserver kube-controller-manager kube-scheduler kubectl helm jobset kwok kueue
GENERATED := api charts

.DEFAULT_GOAL := help

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: bin/hub bin/worker bin/fleet bin/kubectl-trainyard ## Build the programs into bin/.

# Go knows what is out of date, so these always run.
.PHONY: bin/hub bin/worker bin/kubectl-trainyard bin/fleet
bin/hub bin/worker bin/kubectl-trainyard:
	go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/$(@F)
bin/fleet:
	go build -ldflags '$(LDFLAGS)' -o $@ ./test/multicluster/cmd/fleet

.PHONY: tools
tools: bin/fleet ## Fetch or build the programs that the local fleet runs.
	@bin/fleet tool $(FLEET_TOOLS) >/dev/null

.PHONY: demo
demo: build ## Start a local fleet and watch three jobs complete, fail and time out.
	bin/fleet demo

.PHONY: demo-ui
demo-ui: build ## Start a busy local fleet and open the dashboard.
	bin/fleet demo-ui

.PHONY: test
test: test-unit test-fleet ## Run the unit tests, then the suites on local fleets.

.PHONY: test-unit
test-unit: build tools ## Run the tests that start no fleet.
	go test -ldflags '-s -w' $(UNIT)

# Two fleets at a time, as they mostly wait, and never from the test cache, which does not know that bin/ changed.
.PHONY: test-fleet
test-fleet: build tools ## Run the suites on local fleets. SUITES=./path selects some.
	go test -ldflags '-s -w' -p 2 -count 1 -timeout 30m $(SUITES)

.PHONY: test-ui
test-ui: chromium ## Test the dashboard in Chromium. SCREENSHOTS=dir also takes pictures of each screen.
	$(MAKE) --no-print-directory test-fleet SUITES='./test/multicluster/suite/ui $(if $(SCREENSHOTS),-screenshots $(abspath $(SCREENSHOTS)))'

.PHONY: chromium
chromium: ## Install Debian's Chromium, if none is on the PATH.
	@hack/chromium.sh

.PHONY: lint
lint: bin/fleet ## Run golangci-lint on all code, tests included.
	"$$(bin/fleet tool golangci-lint)" run ./...

.PHONY: vet
vet: ## Run go vet.
	go vet ./...

# Not through bin/fleet, which does not compile while generated code is stale.
.PHONY: generate
generate: ## Regenerate deep copies, CRDs and RBAC.
	CONTROLLER_GEN="$$(go -C hack/tools/controllers tool -n controller-gen)" hack/generate.sh

.PHONY: verify
verify: ## Fail if generated files are stale or go.mod is untidy.
	go mod tidy -diff
	@before=$$(mktemp -d) && trap 'rm -rf "$$before"' EXIT && cp -R $(GENERATED) "$$before" && \
	$(MAKE) --no-print-directory generate && \
	for path in $(GENERATED); do \
		diff -rq "$$before/$$path" $$path || { echo "Generated files were stale: commit what make generate wrote."; exit 1; }; \
	done

-include hack/*.mk
