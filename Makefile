# The programs that the sandbox and the tests run go into $(TOOLS)/bin.
# They come from conda-forge where micromamba is on PATH. Otherwise they are built from tools/go.mod,
# which takes about 20 CPU-minutes once. FROM=source or FROM=conda chooses. A program that is there
# is kept, so run `make clean` first to change its route or version.
TOOLS ?= .tools
tools_dir := $(abspath $(TOOLS))

OLDER_KUBERNETES := 1.22.4 1.24.3 1.29.4 1.30.3
# Only the exports reach back this far.
OLDEST_KUBERNETES := 1.15.4

kubernetes_programs := kube-apiserver kube-controller-manager kubectl
other_programs := etcd helm3 helm4 helm kustomize age age-keygen

# The tests that need one of these skip without it.
ifneq ($(shell command -v micromamba),)
ifneq ($(FROM),source)
other_programs += flux goreleaser helmfile
ifeq ($(wildcard /usr/lib/postgresql/*/bin/postgres),)
other_programs += postgres
endif
endif
endif

# refit loads no Go plugin, and kustomize's support for them forces the external linker. A release, built without cgo, lacks it too.
export GOFLAGS := $(shell go env GOFLAGS) -tags=kustomize_disable_go_plugin_support

export REFIT_SANDBOX_BIN ?= $(tools_dir)/bin

# go test runs in each package's folder, where a relative path means something else.
override REFIT_SANDBOX_BIN := $(abspath $(REFIT_SANDBOX_BIN))
ifneq ($(REFIT_CORPUS),)
override REFIT_CORPUS := $(abspath $(REFIT_CORPUS))
export REFIT_CORPUS
endif

# make test-slow runs the other TestVersion tests on the default Kubernetes.
test_versions := go test -count=1 -timeout 20m -run '^TestVersion'

.PHONY: build tools test-unit test test-slow test-packages test-race fuzz test-faults test-differential test-helmfile test-versions test-pulumi test-cert-manager test-flux bench lint sandbox demo demo-cert-manager clean

build:
	go build -o bin/ ./cmd/...

tools:
	@tools/fill.sh "$(tools_dir)" $(kubernetes_programs) $(other_programs)

# The tests that need no control plane. It fails below 85% of the deciding packages' statements.
test-unit:
	@mkdir -p bin
	go test -short -coverpkg="$$(go list ./internal/deciding/... | grep -v crdtest | paste -sd, -)" -coverprofile=bin/deciding.cover ./internal/deciding/...
	@go tool cover -func=bin/deciding.cover | awk 'END { print "deciding:", $$NF, "of statements"; exit $$NF + 0 < 85 }'

# These build refit anew, with other flags and so with all its dependencies.
packaging := TestPackages|TestGoInstall

# These, all under e2e, start control planes of their own, install whole operators, break runs, play sequences against both Helms,
# or follow the manual.
slow := TestAlone|TestVersion.*|TestCorpus(Charts|Reports)?|TestFaults|TestArrivals|TestHolders|TestSequences|TestWalkThroughs

test: tools
	go test -count=1 -timeout 45m -skip '^($(slow)|$(packaging))$$' ./...

# Installing every CRD of the corpus takes minutes, so it is left to test-versions.
test-slow: tools
	go test -count=1 -timeout 45m -run '^($(slow))$$' -skip '^TestVersionCorpus$$' ./e2e/...

# The release archive, the Helm plugin and go install. CI does not run these.
test-packages: tools
	go test -count=1 -timeout 1h -run '^($(packaging))$$' ./e2e/...

# The tests of make test and make test-slow. GOFLAGS also reaches the refit that the scenarios build.
test-race: tools
	GOFLAGS="$(GOFLAGS) -race" go test -count=1 -timeout 2h -skip '^(TestVersionCorpus|$(packaging))$$' ./...

# Fuzzes each reader; make test tries 1,000 seeded mutations. Commit what it finds under testdata/fuzz.
FUZZTIME ?= 1m
fuzz:
	@set -e; for file in $$(grep -rl '^func Fuzz' internal); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9]*\).*/\1/p' $$file); do \
			go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x; \
		done; \
	done

# Breaks an upgrade, a move and an undo at each write, by a kill or a 500, before or after it lands. A second run
# must end as an unbroken one does. It also creates objects at random moments of purges, upgrades and undos, and
# wants each alive or in a backup. make test-slow runs a seeded sample.
test-faults: tools
	REFIT_FAULTS=all go test -count=1 -timeout 3h ./e2e -run 'TestFault|TestArrivals'

# Gives generated sequences of commands to Helm 3, Helm 4 and refit. The objects must be the same, but for the
# differences of docs/helm.md, and under Helm's verbs so must exit codes, histories, output and errors. The charts have
# no CRDs or PVCs. REFIT_SEED=N REFIT_SEQUENCES=1 repeats one.
REFIT_SEQUENCES ?= 500
test-differential: tools
	REFIT_SEQUENCES=$(REFIT_SEQUENCES) go test -count=1 -timeout 3h -v ./e2e/differential

# Compares refit check with a real helmfile sync, for generated changes.
test-helmfile: tools
	REFIT_CHANGES=$(or $(REFIT_CHANGES),100) go test -count=1 -timeout 3h -v ./e2e -run TestHelmfileOracle

# The CRD tests on each older Kubernetes, and the exports on the oldest too.
test-versions: tools
ifeq ($(shell command -v micromamba),)
	@echo "Kubernetes $(OLDEST_KUBERNETES) $(OLDER_KUBERNETES) need micromamba, which is not on PATH; testing only the default version."
else
	@set -e; for version in $(OLDEST_KUBERNETES) $(OLDER_KUBERNETES); do \
		echo "Kubernetes $$version"; \
		dir="$(tools_dir)/k8s-$$version"; \
		FROM=conda KUBERNETES=$$version tools/fill.sh "$$dir" $(kubernetes_programs); \
		for program in $(other_programs); do ln -sf "../../bin/$$program" "$$dir/bin/"; done; \
		packages=./e2e/...; \
		if [ $$version = $(OLDEST_KUBERNETES) ]; then packages=./e2e/export; fi; \
		REFIT_SANDBOX_BIN="$$dir/bin" $(test_versions) $$packages; \
	done
	@echo "Kubernetes, the default version"
endif
	$(test_versions)Corpus ./e2e

# Builds the Pulumi CLI and the provider, and tests them together.
test-pulumi: tools
	$(MAKE) -C pulumi test

# cert-manager's CRDs have a field that this Kubernetes lacks.
before_selectable_fields := 1.29.4

# Runs cert-manager's own webhook, injector and controllers, with Pebble for ACME. After each change the keys must be
# the same, with nothing issued again. Flags and leader election are the tests' own code. TESTFLAGS go to go test.
test-cert-manager: build tools
ifeq ($(shell command -v micromamba),)
	$(MAKE) -C certmanager test
else
	@FROM=conda KUBERNETES=$(before_selectable_fields) tools/fill.sh "$(tools_dir)/k8s-$(before_selectable_fields)" $(kubernetes_programs)
	@ln -sf ../../bin/etcd "$(tools_dir)/k8s-$(before_selectable_fields)/bin/"
	REFIT_OLDER_BIN="$(tools_dir)/k8s-$(before_selectable_fields)/bin" $(MAKE) -C certmanager test
endif

# Checks 200 generated changes, and lets Flux's own controllers reconcile each. Every loss, stuck unit and workload left
# running must be foreseen, and no blocker false. A stand-in publishes the artifacts, and helm-controller is built with upstream Helm.
# It needs git. REFIT_SEED=N REFIT_CHANGES=1 repeats one.
test-flux: build tools
	$(MAKE) -C flux test

# BENCH may name parts, such as install, and take -rounds N before them.
bench: tools
	go run ./bench $(BENCH)

# golangci-lint caches findings with their paths. A cache shared with another checkout
# would report that one's files, to which no exclusion applies.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint:
	@tools/fill.sh "$(tools_dir)" golangci-lint
	go vet ./...
	"$(tools_dir)/bin/golangci-lint" run ./...
	$(MAKE) -C pulumi lint
	$(MAKE) -C certmanager lint
	$(MAKE) -C flux lint

# A shell to follow the manual in. It reads no start-up file, since one could set KUBECONFIG again.
sandbox: build tools
	PATH="$(CURDIR)/bin:$$PATH" PS1='sandbox$$ ' bin/refit-sandbox run --in examples -- bash --norc

demo: build tools
	PATH="$(CURDIR)/bin:$$PATH" bin/refit-sandbox run -- examples/demo.sh

demo-cert-manager: build tools
	$(MAKE) -C certmanager build
	PATH="$(CURDIR)/bin:$$PATH" bin/refit-sandbox run --programs bin/cert-manager -- examples/cert-manager/demo.sh

# A TOOLS folder elsewhere may hold other things, so it is left alone.
clean:
	rm -rf bin .tools
