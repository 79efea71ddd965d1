# The provider goes into the root's bin/. For the tests, so do the Pulumi CLI and
# its YAML language host, which are built once and kept in $(TOOLS)/pulumi.
root := $(abspath ..)
bin := $(root)/bin

# As in the root's Makefile, relative paths start at the root.
from_root = $(abspath $(if $(filter /%,$1),$1,$(root)/$1))
TOOLS ?= .tools
tools_dir := $(call from_root,$(TOOLS))

REFIT_SANDBOX_BIN ?= $(tools_dir)/bin
override REFIT_SANDBOX_BIN := $(call from_root,$(REFIT_SANDBOX_BIN))
export REFIT_SANDBOX_BIN
ifneq ($(REFIT_CORPUS),)
override REFIT_CORPUS := $(call from_root,$(REFIT_CORPUS))
export REFIT_CORPUS
endif

.PHONY: build tools test lint

build:
	go build -o "$(bin)/" ./cmd/...

tools:
	@tools/fill.sh "$(tools_dir)/pulumi" "$(bin)"

test: build tools
	go test -count=1 -timeout 30m ./...

lint:
	@../tools/fill.sh "$(tools_dir)" golangci-lint
	go vet ./...
	"$(tools_dir)/bin/golangci-lint" run --config "$(root)/.golangci.yml" ./...
