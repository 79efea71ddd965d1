version: 2
project_name: refit
dist: bin/dist

before:
  hooks:
    - sh plugin/stamp.sh {{ .Version }}

builds:
  - main: ./cmd/refit
    # Where plugin.yaml looks, so that an unpacked archive is a Helm plugin too.
    binary: bin/refit
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/refit-k8s/refit/internal/showing/cli.releaseVersion=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "refit_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: refit
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - src: bin/plugin.yaml
        strip_parent: true
      - plugin.complete
      - "{LICENSE*,README.md,docs/*.md}"

checksum:
  name_template: checksums.txt
