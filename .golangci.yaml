version: "2"

run:
  timeout: 20m
  # Tests that stay out of `make test` are linted too.
  build-tags: [e2e, chaos, upgrade]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - ginkgolinter
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        api:
          list-mode: lax
          files: ["${config-path}/api/**"]
          allow: [github.com/trainyard-dev/trainyard/internal/safejson]
          deny:
            - {pkg: github.com/trainyard-dev/trainyard/internal, desc: &direction imports run one way (see CONTRIBUTING.md)}
            - {pkg: github.com/trainyard-dev/trainyard/sync, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/hub, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/worker, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/cli, desc: *direction}
        internal:
          list-mode: lax
          files: ["${config-path}/internal/**"]
          deny:
            - {pkg: github.com/trainyard-dev/trainyard/sync, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/hub, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/worker, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/cli, desc: *direction}
        sync:
          list-mode: lax
          files: ["${config-path}/sync/**"]
          deny:
            - {pkg: github.com/trainyard-dev/trainyard/hub, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/worker, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/cli, desc: *direction}
        hub:
          list-mode: lax
          files: ["${config-path}/hub/**"]
          deny:
            - {pkg: github.com/trainyard-dev/trainyard/worker, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/cli, desc: *direction}
        worker:
          list-mode: lax
          files: ["${config-path}/worker/**"]
          deny:
            - {pkg: github.com/trainyard-dev/trainyard/hub, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/cli, desc: *direction}
        cli:
          list-mode: lax
          files: ["${config-path}/cli/**"]
          allow:
            - github.com/trainyard-dev/trainyard/hub/placement
            - github.com/trainyard-dev/trainyard/hub/kubeconfig
          deny:
            - {pkg: github.com/trainyard-dev/trainyard/hub, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/worker, desc: *direction}
        hub-queue:
          list-mode: lax
          files: ["${config-path}/hub/internal/queue/**"]
          deny:
            - {pkg: github.com/trainyard-dev/trainyard/hub/dispatch, desc: *direction}
        hub-clusters:
          list-mode: lax
          files: ["${config-path}/hub/clusters/**"]
          deny:
            - {pkg: github.com/trainyard-dev/trainyard/hub/dispatch, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/hub/internal/queue, desc: *direction}
        hub-leaves:
          list-mode: lax
          files: ["${config-path}/hub/internal/{dial,gateway,protocol}/**", "${config-path}/hub/{placement,kubeconfig}/**"]
          deny:
            - {pkg: github.com/trainyard-dev/trainyard/hub/dispatch, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/hub/internal/queue, desc: *direction}
            - {pkg: github.com/trainyard-dev/trainyard/hub/clusters, desc: *direction}
        product:
          list-mode: lax
          files: ["${config-path}/{api,internal,sync,hub,worker,cli,cmd}/**", "!$test"]
          deny:
            - {pkg: github.com/trainyard-dev/trainyard/test, desc: *direction}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until|After|AfterFunc|Sleep|Tick|NewTimer|NewTicker)$', msg: a pure decision takes the time as an argument}
        - {pattern: '^(clock\..*|v1\.Now(Micro)?)$', msg: a pure decision takes the time as an argument}
        - {pattern: '^(client\.(Client|Reader|Writer|WithWatch|New)|(cache|kubernetes|manager|log)\..*)$', msg: a pure decision makes no call}
        - {pattern: '^(prometheus|promauto|metrics)\..*$', msg: a pure decision keeps no metric}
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
    rules:
      # What is pure: whole packages, and the decisions of two controllers.
      - linters: [forbidigo]
        path-except: ^((hub/(internal/protocol|placement|kubeconfig)|sync|worker/diagnosis|internal/(curves|lifecycle|patches|podfailure|pods|jobsets|resources|settings|text|usage))/|worker/jobs/(decide|stopped)\.go|hub/clusters/(health|deletion)\.go)
      - linters: [forbidigo]
        path: _test\.go$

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
