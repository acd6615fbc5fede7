name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          # make test, then the linters and the check for stale generated files.
          - {name: test, command: .ci/run}
          - {name: checks, command: make apidiff cover test-harness}
          - {name: upgrade, command: make test-upgrade}
          - {name: race, command: make test-race}
          - {name: e2e, command: make e2e E2E_ENGINE=host}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The last release is a commit of the history.
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      # With micromamba, Kubernetes, Helm and the linters are fetched instead of compiled.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/trainyard
          key: tools-${{ matrix.name }}-${{ hashFiles('hack/tools/*/go.mod', 'test/multicluster/tools/catalog.go') }}
      - run: ${{ matrix.command }}
