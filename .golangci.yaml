version: "2"

run:
  timeout: 20m
  # Tests that stay out of `make test` are linted too.
  build-tags: [e2e, chaos, bench]

linters:
  default: standard
  enable:
    - copyloopvar
    - durationcheck
    - errorlint
    - ginkgolinter
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
        - github.com/onsi/gomega/gstruct
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/trainyard-dev/trainyard

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
