# The long chaos runs; docs/reliability.md has the method. The Makefile includes this.

SEEDS ?= 1
CHAOS := go test -C test/multicluster/chaos -tags chaos -ldflags '-s -w' -count 1 -timeout 0

.PHONY: chaos
chaos: $(if $(RACE),race-programs,bin/hub bin/worker) bin/kubectl-trainyard tools ## Check the promises under seeded faults. SEEDS=1-20 runs twenty; RACE=1 also finds data races.
	GORACE=halt_on_error=1 $(CHAOS) -run '^TestLong$$' -seeds '$(SEEDS)' -dir '$(CURDIR)/bin/chaos' $(if $(RACE),-programs '$(CURDIR)/bin/race')

.PHONY: race-programs
race-programs:
	CGO_ENABLED=1 go build -race -ldflags '$(LDFLAGS)' -o bin/race/ ./cmd/hub ./cmd/worker

.PHONY: chaos-broken
chaos-broken: build tools ## Show that the checker catches hubs that break promises 1, 10 and 11.
	$(CHAOS) -run '^TestBrokenHubIsCaught$$' -dir '$(CURDIR)/bin/chaos-broken'

.PHONY: vet-chaos
vet: vet-chaos
vet-chaos:
	go vet -tags chaos ./test/multicluster/chaos
