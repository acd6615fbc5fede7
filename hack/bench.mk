# The benchmarks of docs/performance.md. The Makefile includes this.

# Only a run without flags of your own rewrites the documented figures.
BENCH_FLAGS ?= -publish

.PHONY: bin/bench
bin/bench:
	go build -ldflags '$(LDFLAGS)' -o $@ ./test/multicluster/bench

.PHONY: bench
bench: bin/hub bin/worker bin/bench release-programs ## Run one load through Trainyard, its last release and MultiKueue. BENCH_FLAGS=-h lists the flags.
	bin/bench compare -release $(CURDIR)/$(RELEASE_DIR) $(BENCH_FLAGS)

.PHONY: bench-scale
bench-scale: bin/hub bin/worker bin/bench ## Measure Trainyard with 10,000 jobs. Takes BENCH_FLAGS too.
	bin/bench scale $(BENCH_FLAGS)

.PHONY: bench-replay
bench-replay: build bin/bench ## Run 300 jobs through kubectl trainyard simulate and a local fleet, and print the waits of both.
	bin/bench replay

.PHONY: bench-archive
bench-archive: build bin/bench ## Measure the archive under 200 busy containers, and the history of 100,000 jobs.
	bin/bench archive

.PHONY: bench-gateway
bench-gateway: build bin/bench ## Measure what the gateway adds to a list of pods, and the hub under 500 open logs.
	bin/bench gateway

.PHONY: bench-fleet
bench-fleet: bin/hub bin/worker bin/bench ## Measure 100 clusters and 100,000 jobs, and a worker of 5,000 nodes. Takes BENCH_FLAGS too.
	bin/bench fleet $(BENCH_FLAGS)

.PHONY: bench-ui
bench-ui: build bin/bench chromium ## Time the dashboard with 10,000 jobs and a log of 100,000 lines.
	bin/bench ui
