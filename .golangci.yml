version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        deciding:
          files: ["**/internal/deciding/**"]
          deny:
            - pkg: github.com/refit-k8s/refit/internal/doing
              desc: deciding does no I/O; ask for facts
            - pkg: github.com/refit-k8s/refit/internal/showing
              desc: deciding returns data, and shows nothing
            - pkg: github.com/refit-k8s/refit/internal/sandbox
              desc: deciding is tested without a control plane
            - pkg: github.com/refit-k8s/refit$
              desc: the Go API is above all the layers
        doing:
          files: ["**/internal/doing/**"]
          deny:
            - pkg: github.com/refit-k8s/refit/internal/showing
              desc: doing returns results, and shows nothing
            - pkg: github.com/refit-k8s/refit$
              desc: the Go API is above all the layers
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          failOn: all
          rules: ${config-path}/lint/rules.go
    revive:
      # revive's defaults, less the rules that demand comments or that other linters cover.
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: time-naming
        - name: unexported-return
        - name: var-declaration
        - name: var-naming
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'
      - linters: [gocritic]
        path: _test\.go$
        text: "^ruleguard: "

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
