# Checks that are too slow for .ci/run, or need the history. The Makefile includes this.

# The commit that was released last.
LAST_RELEASE ?= 4b95722
RELEASE_DIR := bin/release-$(LAST_RELEASE)

# .golangci.yaml keeps clients, clocks and metrics out of these.
PURE := ./hub/internal/protocol ./hub/placement ./hub/kubeconfig ./sync ./worker/diagnosis \
	$(addprefix ./internal/,curves lifecycle patches podfailure pods jobsets resources settings text usage)

$(RELEASE_DIR):
	rm -rf $@.tmp && mkdir -p $@.tmp
	git archive --output $@.tmp/source.tar $(LAST_RELEASE)
	tar -xf $@.tmp/source.tar -C $@.tmp && mv $@.tmp $@

.PHONY: release-programs
release-programs: $(RELEASE_DIR)
	$(MAKE) --no-print-directory -C $(RELEASE_DIR) VERSION=$(LAST_RELEASE) bin/hub bin/worker

.PHONY: release-dist
release-dist: $(RELEASE_DIR)
	$(MAKE) --no-print-directory -C $(RELEASE_DIR) VERSION=$(LAST_RELEASE) ARCHES="$$(go env GOARCH)" dist

.PHONY: apidiff
apidiff: $(RELEASE_DIR) ## Fail if the Go API breaks programs written against the last release.
	hack/apidiff.sh "$$(go -C hack/tools/apidiff tool -n apidiff)" $(RELEASE_DIR)

.PHONY: cover
cover: tools ## Fail if tests without a fleet cover under 90% of a pure package, or 70% of a controller.
	hack/cover.sh 90 $(PURE)
	hack/cover.sh 70 ./hub/dispatch ./hub/clusters ./worker/jobs

.PHONY: test-race
test-race: tools ## Run the tests that start no fleet under the race detector. Needs a C compiler.
	CGO_ENABLED=1 go test -race -ldflags '-s -w' -timeout 30m $(UNIT)

.PHONY: test-model
test-model: ## Play a million seeded histories of the protocol. make test plays 10,000.
	go test -ldflags '-s -w' -timeout 1h ./hub/internal/protocol -run '^TestModel$$' -histories 1000000

.PHONY: test-harness
test-harness: ## Test the local fleet itself.
	$(MAKE) --no-print-directory test-fleet SUITES=./test/multicluster/fleet

.PHONY: test-upgrade
test-upgrade: build tools release-programs ## Upgrade a busy local fleet from the last release, hub first and then workers first.
	go test -tags upgrade -ldflags '-s -w' -count 1 -timeout 30m ./test/multicluster/suite/upgrade -release '$(CURDIR)/$(RELEASE_DIR)'

.PHONY: vet-upgrade
vet: vet-upgrade
vet-upgrade:
	go vet -tags upgrade ./test/multicluster/suite/upgrade

FUZZTIME ?= 5m
FUZZ := $(addprefix fuzz-,internal/admission internal/render hub/placement hub/clusters sync)

.PHONY: fuzz $(FUZZ)
fuzz: $(FUZZ) ## Fuzz admission, rendering, demand, the report and annotations, each for FUZZTIME.
$(FUZZ): fuzz-%:
	go test -ldflags '-s -w' -run '^$$' -fuzz . -fuzztime $(FUZZTIME) -fuzzminimizetime 10x ./$*
