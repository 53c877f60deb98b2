# `make help` lists the targets. Each one installs what it needs first, through scripts/setup.

export PNACL_DEV ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pnacl-dev
export PNACL_DISTDIR ?= $(PNACL_DEV)/dist
export PATH := $(PNACL_DEV)/bin:$(PATH)
# The driver is built so everywhere, and the same flags let tests share Go's build cache with it.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false

PNACL := build/pnacl
FUZZTIME ?= 30s
STARLARK = $(shell git ls-files -co --exclude-standard '*.bzl' '*.bazel' '*.BUILD' '*WORKSPACE' '*/BUILD')
# Told the modules in go.mod, gazelle asks no server about an import.
GAZELLE = gazelle -external=static $(shell awk '/^\t/ { print "-known_import=" $$1 }' go.mod)

.PHONY: help build setup demo test quick ports lint format gazelle bazel-large roundtrip fuzz dist check-dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the driver as build/pnacl
	go build -o $(PNACL) ./cmd/pnacl

setup: ## Install everything that the tests need
	scripts/setup

setup-%:
	@scripts/setup $*

demo: setup-demo build ## Build one program, and run it on five ISAs
	@PNACL=$(abspath $(PNACL)) examples/demo/run

test: setup lint ## Run the linters and all tests
	go test -count=1 -timeout=60m ./...

quick: setup-test ## Run the short tests
	go test -short ./...

ports: setup-test ## Build real libraries by their own build systems, and run their tests on five ISAs
	go test -count=1 -timeout=3h -v ./tests/ports -all

lint: setup-lint ## Check Go and Starlark, and that the Go packages' BUILD files are current
	golangci-lint run ./...
	buildifier -mode=diff -diff_command='diff -u' -lint=warn $(STARLARK)
	@echo gazelle -mode=diff; $(GAZELLE) -mode=diff || { echo "run make gazelle"; exit 1; }

format: setup-lint ## Format Go and Starlark
	gofmt -w $(shell git ls-files -co --exclude-standard '*.go')
	buildifier -lint=fix $(STARLARK)

gazelle: setup-lint ## Regenerate the Go packages' BUILD files
	@$(GAZELLE)

bazel-large: setup-bazel ## Have Bazel link 2,000 sources, and build libc++
	go test -count=1 -timeout=60m -tags=large -run 'TwoThousand|AllFromSource' ./tests/bazel

roundtrip: setup-test ## Read and write back every object of musl, zlib and Lua
	go test -count=1 -timeout=60m -run RealLibraries ./internal/bitcode -stride=1

fuzz: setup-test ## Run each fuzz target for FUZZTIME
	@set -e; git grep -o '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=: read -r file func; do \
		(set -x; go test -run '^$$' -fuzz "^$${func#func }\$$" -fuzztime $(FUZZTIME) "./$$(dirname "$$file")"); \
	done

dist: ## Build a release into dist/: the driver for x86-64 and arm64, and the Bazel module
	scripts/dist

check-dist: setup-bazel dist ## Have each file of that release do the main job outside the checkout
	scripts/check-dist

clean: ## Remove what the other targets built
	rm -rf build dist
