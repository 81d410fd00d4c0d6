GO ?= go
LINT_VERSION := v2.15.0
LINT := bin/golangci-lint-$(LINT_VERSION)/golangci-lint
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
MAIN := ./harness/cmd/xeparity
BENCH ?= .

export CGO_ENABLED := 0

.PHONY: test update lint demo bench ratios mutants outside dist arm64 wine clean

test:
	$(GO) test ./...

# Rewrites the goldens on which both engines agree, and the generated docs.
update:
	$(GO) test ./... -update

lint: $(LINT)
	$(GO) vet ./...
	$(LINT) run

# It lives outside go.mod, which would otherwise gain some 200 modules.
$(LINT):
	GOBIN=$(abspath $(@D)) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# Two schedules of one race: a strict diff trips over it, the default one does not.
demo:
	$(GO) build -o bin/ $(MAIN)
	@mkdir -p bin/demo
	@sed '1,/^-- race.s --$$/d' testdata/scripts/events_first_toucher.txtar > bin/demo/race.s
	@echo
	bin/xeparity compare bin/demo/race.s --seed 3 --ours-seed 1 --out bin/demo

# One package at a time, so that they do not time each other.
bench:
	$(GO) test -p 1 -run '^$$' -bench '$(BENCH)' -timeout 1h ./...

# Plants bugs, one at a time. MUTANTS="-sample 40 -seed 7" takes some of them.
mutants:
	$(GO) run ./harness/internal/mutants $(MUTANTS)

# Speed against the binary in XEPARITY_RELEASED, on the titles in XEPARITY_TITLES.
ratios:
	$(GO) test -run '^$$' -bench 'Ratios/$(BENCH)' -benchtime 1x -timeout 1h ./emu/jit

# Checks against material that is not ours to ship. Each test skips, saying
# which variable to set, unless it can find its own.
outside:
	XEPARITY_QEMU=1 $(GO) test -count=1 -v -run Outside -timeout 1h ./...

# The interpreter's inner loop is a tenth slower where it straddles a cache line.
dist:
	@set -e; for platform in $(PLATFORMS); do \
		echo "dist/$${platform%/*}-$${platform#*/}/"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(GO) build -trimpath \
			-ldflags '-s -w -funcalign=64 -X github.com/xeparity/xeparity/harness/internal/command.version=$(VERSION)' \
			-o dist/$${platform%/*}-$${platform#*/}/ $(MAIN); \
	done

# Go fuses multiply-adds on arm64, and no golden may notice. The wrapper lets a
# scenario's "exec xeparity" start the same binary.
arm64:
	$(MAKE) dist PLATFORMS=linux/arm64
	@mkdir -p bin/arm64
	@cp dist/linux-arm64/xeparity bin/arm64/xeparity.arm64
	@printf '#!/bin/sh\nexec qemu-aarch64 "$$0.arm64" "$$@"\n' > bin/arm64/xeparity
	@chmod +x bin/arm64/xeparity
	bin/arm64/xeparity run testdata/scripts

# Go needs ProcessPrng, which Debian's Wine lacks; a DLL forwards it to its older twin.
wine: export WINEPREFIX := $(abspath bin/wine)
wine: export WINEDEBUG := -all
wine: export WINEDLLOVERRIDES := mscoree,mshtml,winemenubuilder.exe=
wine:
	$(MAKE) dist PLATFORMS=windows/amd64
	@rm -rf bin/wine && mkdir -p bin/wine
	wine wineboot --init
	@printf 'EXPORTS\nProcessPrng=advapi32.SystemFunction036\n' > bin/wine/random.def
	x86_64-w64-mingw32-ld --shared -e 0 bin/wine/random.def -o bin/wine/drive_c/windows/system32/bcryptprimitives.dll
	env -u XEPARITY_NO_SKIP wine dist/windows-amd64/xeparity.exe run testdata/scripts

clean:
	rm -rf bin dist
