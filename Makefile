# `make help` lists the targets. Each one installs what it needs first, through scripts/setup.

export PNACL_DEV ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pnacl-dev
export PNACL_DISTDIR ?= $(PNACL_DEV)/dist
export PATH := $(PNACL_DEV)/bin:$(PATH)
# The driver is built so everywhere, and the same flags let tests share Go's build cache with it.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false

PNACL := build/pnacl
NODE_MODULES := $(PNACL_DEV)/npm/node_modules
FUZZTIME ?= 30s
PROGRAMS ?= 1000
SEED ?= 1
BENCH ?= .
ROUNDS ?= 9
COMMIT ?= HEAD
STARLARK = $(shell git ls-files -co --exclude-standard '*.bzl' '*.bazel' '*.BUILD' '*WORKSPACE' '*/BUILD')

.PHONY: help build setup demo test quick lint lint-js lint-peers format generate gazelle ports sanitizers coverage wasm browser hosting kernels repairs crypto roundtrip bazel-large differential bench fuzz mutants validator dist registry check-dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the driver as build/pnacl
	go build -o $(PNACL) ./cmd/pnacl

setup: ## Install everything that the tests need
	scripts/setup

setup-%:
	@scripts/setup $*

demo: setup-demo build ## Run one program on five ISAs, and call zlib from Go
	@PNACL=$(abspath $(PNACL)) examples/demo/run
	@printf '\nNow a Go program calls zlib in a sandbox, and survives a broken library.\n'
	@PNACL=$(abspath $(PNACL)) examples/host-go/run

test: setup lint ## Run the linters and all tests
	go test -count=1 -timeout=60m ./...

quick: setup-test ## Run the short tests
	go test -short ./...

lint: lint-js ## Check Go, JavaScript and Starlark, and that the Go packages' BUILD files are current
	golangci-lint run ./...
	buildifier -mode=diff -diff_command='diff -u' -lint=warn $(STARLARK)
	scripts/gazelle -mode=diff

lint-js: setup-lint ## Check only the JavaScript, with its types
	@mkdir -p build && ln -sfn $(NODE_MODULES) build/node_modules
	$(NODE_MODULES)/.bin/biome ci --error-on-warnings
	$(NODE_MODULES)/.bin/tsc

lint-peers: setup-lint ## Check the module of the benchmarks' peers, which takes minutes to compile
	cd tests/bench/peers && CGO_ENABLED=1 golangci-lint run ./...

format: setup-lint ## Format Go, JavaScript and Starlark
	$(NODE_MODULES)/.bin/biome check --write
	gofmt -w $(shell git ls-files -co --exclude-standard '*.go')
	buildifier -lint=fix $(STARLARK)

generate: setup-demo ## Rebuild the embedded runtime, after a change to toolchain/runtime
	go run ./internal/target/embedded/generate

gazelle: setup-lint ## Regenerate the Go packages' BUILD files
	scripts/gazelle

ports: setup-test setup-ports ## Build real libraries by their own build systems, and run their tests on two ISAs each
	go test -count=1 -timeout=0 -v ./tests/ports -all

sanitizers: setup-test setup-ports ## Compare the sanitizers with a native clang's on five ISAs, and run three ports under them
	go test -count=1 -timeout=0 ./tests/sanitizers -all
	PNACL_TEST_ARCH=x86-64 go test -count=1 -timeout=0 -v ./tests/ports -all -run 'Ports/^(zlib|lua|sqlite)$$' -sanitize=address

coverage: setup-test ## Compare programs' coverage with a native build's on five ISAs, and zlib's; run libFuzzer on five
	go test -count=1 -timeout=0 -v -run 'Instrumented|ZlibCoverage' ./tests -all-coverage

wasm: setup-test setup-ports ## Run libc's suites, four ports and 200 Csmith programs as WebAssembly
	go test -count=1 -timeout=0 -run WASISuites ./tests -all-wasi
	PNACL_TEST_ARCH=wasm32 go test -count=1 -timeout=0 -v ./tests/ports -all -node -run 'Ports/^(zlib|lua|sqlite|fmt)$$'
	PNACL_TEST_ARCH=wasm32 go test -count=1 -timeout=0 ./tests/differential -programs=200 -seed=$(SEED)

browser: setup-test ## Run bundles in headless Chromium, with every check of the loader
	go test -count=1 -timeout=0 -v ./tests/web -all

hosting: setup-test ## Test the Go host on five GOARCH values, under the race detector, and with 100,000 instances
	export PNACL_TEST_ARCH=x86-32,x86-64,arm,aarch64,riscv64; set -e; \
	go test -count=1 -timeout=0 -tags=large ./host -cycles=100000; \
	go test -count=1 -timeout=0 -run 'AsLibrary|SuitesInLibrary|EveryKindOfType' ./tests ./tests/security ./tests/bind; \
	go test -count=1 -timeout=0 -v -run RealLibraries ./tests/hosting -all

kernels: setup-test setup-kernels ## Run the libc, security and host tests on real arm, arm64 and riscv64 kernels, under qemu-system
	go test -count=1 -timeout=0 -tags=large -v ./tests/kernels

crypto: setup-test ## Link real ciphers with and without planted leaks, and hold random programs' reports to their runs
	go test -count=1 -timeout=0 -v ./tests/crypto -all -programs=100 -seed=$(SEED)

repairs: setup-test ## Repair real ciphers and bignums, and compare their traces over 100 keys on six targets
	go test -count=1 -timeout=0 -v -run 'Repair|PaysNothing' ./tests/secrets -all -seed=$(SEED)

roundtrip: setup-test ## Read and write back every object of musl, zlib and Lua
	go test -count=1 -timeout=0 -run RealLibraries ./internal/ir/bitcode -stride=1

bazel-large: setup-bazel ## Have Bazel link 2,000 sources, build libc++, and test the whole example
	go test -count=1 -timeout=60m -tags=large -run 'TwoThousand|AllFromSource|Monorepo' ./tests/bazel

differential: setup-test ## Compare PROGRAMS Csmith programs on five ISAs with a native build
	go test -count=1 -timeout=0 -v -run Csmith ./tests/differential -programs=$(PROGRAMS) -seed=$(SEED)

bench: setup-bench ## Compare speed and size with peers; BENCH=RunTime/lua picks some
	cd tests/bench && go test -timeout=0 -run '^$$' -bench '$(BENCH)' -benchtime=1x -rounds=$(ROUNDS) -commit=$(COMMIT)

fuzz: setup-test ## Run each fuzz target for FUZZTIME
	@set -e; git grep -o '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=: read -r file func; do \
		(set -x; go test -run '^$$' -fuzz "^$${func#func }\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s "./$$(dirname "$$file")"); \
	done

mutants: setup-test ## Take out each rule of the ABI verifier, and see that its tests fail
	go run ./tests/mutate internal/target/abi

validator: setup-test ## Give the validator its long tests
	go test -count=1 -timeout=0 -run 'Objdump|Unpredictable' ./internal/target/validate -encodings=10000000 -seed=$(SEED)
	go test -run '^$$' -bench Growth -benchtime=3x ./internal/target/validate
	go test -count=1 -timeout=0 -run PlantedFaults ./translator -faults=all
	go test -count=1 -timeout=0 -v -run Mutants ./tests/machinecode -mutants=20000 -seed=$(SEED)

dist: setup-dist ## Build the SDK, the drivers and the Bazel module's archive into dist/
	scripts/dist

registry: ## Write dist/registry, a Bazel registry for the files of dist/ as served under URL
	scripts/registry "$$URL"

check-dist: setup-bazel dist ## Have each file of dist/ build and run a program outside the checkout, and the SDK in an empty root
	scripts/check-dist
	tests/sdk/check dist

clean: ## Remove what the other targets built
	rm -rf build dist
