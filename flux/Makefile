# Flux's controllers and CRDs go into the root's bin/flux.
root := $(abspath ..)
out := $(root)/bin/flux

# As in the root's Makefile, relative paths start at the root.
from_root = $(abspath $(if $(filter /%,$1),$1,$(root)/$1))
TOOLS ?= .tools
tools_dir := $(call from_root,$(TOOLS))

REFIT_SANDBOX_BIN ?= $(tools_dir)/bin
override REFIT_SANDBOX_BIN := $(call from_root,$(REFIT_SANDBOX_BIN))
export REFIT_SANDBOX_BIN

REFIT_CHANGES ?= 200
export REFIT_CHANGES

.PHONY: build test lint

# Of source-controller only the CRDs are needed, in the version of its API.
build:
	go build -ldflags='-s -w' -o "$(out)/" tool
	@set -e; sources=github.com/fluxcd/source-controller@$$(go list -m -f '{{.Version}}' github.com/fluxcd/source-controller/api); \
		go mod download $$sources; \
		for dir in $$(go list -m -f '{{.Dir}}' github.com/fluxcd/helm-controller github.com/fluxcd/kustomize-controller $$sources); do \
			cat "$$dir"/config/crd/bases/*.yaml; \
		done >"$(out)/crds.yaml"

# A change mostly waits for Flux, so more run at once than there are cores. Without a package to test, go test prints the figures.
test: build
	go test -count=1 -timeout 3h -parallel 6 $(TESTFLAGS)

lint:
	@../tools/fill.sh "$(tools_dir)" golangci-lint
	go vet ./...
	"$(tools_dir)/bin/golangci-lint" run --config "$(root)/.golangci.yml" ./...
