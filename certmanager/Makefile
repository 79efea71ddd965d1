# cert-manager's programs, its chart and its CRDs go into the root's bin/cert-manager.
root := $(abspath ..)
out := $(root)/bin/cert-manager

# As in the root's Makefile, relative paths start at the root.
from_root = $(abspath $(if $(filter /%,$1),$1,$(root)/$1))
TOOLS ?= .tools
tools_dir := $(call from_root,$(TOOLS))

REFIT_SANDBOX_BIN ?= $(tools_dir)/bin
override REFIT_SANDBOX_BIN := $(call from_root,$(REFIT_SANDBOX_BIN))
export REFIT_SANDBOX_BIN

module := github.com/cert-manager/cert-manager
images := cert-manager-cainjector cert-manager-controller cert-manager-startupapicheck cert-manager-webhook pebble

.PHONY: build test lint

# The module's chart has no version until it is packaged.
build:
	go build -ldflags=-w -o "$(out)/" ./programs
	@for image in $(images); do ln -sf programs "$(out)/$$image"; done
	@set -e; source=$$(go list -m -f '{{.Dir}}' $(module)); version=$$(go list -m -f '{{.Version}}' $(module)); \
		"$(REFIT_SANDBOX_BIN)/helm" package "$$source/deploy/charts/cert-manager" --version $$version --app-version $$version -d "$(out)" >/dev/null; \
		mv "$(out)/cert-manager-$$version.tgz" "$(out)/chart.tgz"; \
		cat "$$source"/deploy/crds/*.yaml >"$(out)/cert-manager.crds.yaml"

# Without a package to test, go test prints the figures of a run that passes.
test: build
	go test -count=1 -timeout 20m $(TESTFLAGS)

lint:
	@../tools/fill.sh "$(tools_dir)" golangci-lint
	go vet ./...
	"$(tools_dir)/bin/golangci-lint" run --config "$(root)/.golangci.yml" ./...
