# Images, release files and the kind e2e. The Makefile includes this.

ARCHES ?= amd64 arm64
CLI_OSES ?= linux darwin
REGISTRY ?=
RELEASE := go run -ldflags '-s -w' ./hack/release -version '$(VERSION)'

.PHONY: images
images: ## Build the images as archives in dist/. REGISTRY=host/path also pushes them.
	$(RELEASE) -arches '$(ARCHES)' -registry '$(REGISTRY)' images

.PHONY: dist
dist: ## Build the charts, image archives, programs and checksums into dist/.
	rm -rf dist
	$(RELEASE) -arches '$(ARCHES)' -registry '$(REGISTRY)' -cli-oses '$(CLI_OSES)' dist

.PHONY: e2e
e2e: bin/fleet ## Install the packaged charts on four kind clusters and train. E2E_KEEP=1 keeps them; UPGRADE=1 starts from the last release.
	rm -rf bin/e2e/dist
	$(RELEASE) -arches "$$(go env GOARCH)" -cli-oses "$$(go env GOOS)" -out bin/e2e/dist dist
	go test -c -tags e2e -ldflags '-s -w' -o bin/e2e/suite ./test/multicluster/e2e
	$(if $(UPGRADE),$(MAKE) --no-print-directory release-dist)
	E2E_UPGRADE_FROM='$(if $(UPGRADE),$(CURDIR)/$(RELEASE_DIR)/dist)' hack/kind/e2e.sh bin/e2e/suite -ginkgo.v -ginkgo.timeout 1h $(if $(FOCUS),-ginkgo.focus '$(FOCUS)')

.PHONY: e2e-down
e2e-down: bin/fleet ## Delete the kind clusters that E2E_KEEP=1 kept.
	hack/kind/e2e.sh down

.PHONY: lint-charts
lint-charts: bin/fleet ## Run helm lint on the charts and actionlint on the workflows.
	"$$(bin/fleet tool helm)" lint --strict charts/hub charts/worker
	"$$(bin/fleet tool actionlint)" .github/workflows/*.yaml

.PHONY: vet-e2e
vet: vet-e2e
vet-e2e:
	go vet -tags e2e ./test/multicluster/e2e
