# The way in. Meson does the building, and the scripts do the rest: see docs/testing.md.
PREFIX ?= /usr/local
VERSION = $(shell sed -n "s/^  version: '\(.*\)',/\1/p" meson.build)
FUZZ_SECONDS ?= 60
FUZZ_MINUTES ?= 30
CHAOS_ROUNDS ?= 200
CHAOS_SEED ?= 1
SEEDS ?= 100000
FIRST_SEED ?= 1
SANITIZE = -Db_sanitize=address,undefined -Db_lundef=false -Dc_args=-fno-sanitize-recover=all

.PHONY: all zookeeper-sasl install deb dist demo test test-install test-browser coverage sanitize test-sanitize fuzz fuzz-long chaos seeds lint format docs interop bench bench-node bench-engine clean

all: build/build.ninja
	ninja -C build

build/build.ninja:
	scripts/install-packages build
	meson setup build

# The build keeps that client from then on: see docs/stores.md.
zookeeper-sasl: build/build.ninja
	scripts/install-packages zookeeper-sasl
	library=$$(scripts/build-zookeeper-client) && meson setup --reconfigure build -Dzookeeper_library="$$library"
	ninja -C build

# The units name the program by its path, so the prefix is a part of the build.
install: build/build.ninja
	[ '$(PREFIX)' = "$$(cat build/prefix 2>/dev/null || echo /usr/local)" ] || \
	    { meson configure build --prefix='$(PREFIX)' && echo '$(PREFIX)' >build/prefix; }
	ninja -C build
	DESTDIR='$(if $(DESTDIR),$(abspath $(DESTDIR)))' meson install -C build --no-rebuild

deb:
	scripts/install-packages build deb $(if $(filter sasl,$(ZOOKEEPER)),zookeeper-sasl)
	library=$(if $(filter sasl,$(ZOOKEEPER)),$$(scripts/build-zookeeper-client)) && \
	    packaging/build-deb build-packages $(VERSION) "$$library"

dist:
	mkdir -p build-packages
	git archive --prefix=weft-$(VERSION)/ --output=build-packages/weft-$(VERSION).tar.gz HEAD

demo: all
	examples/demo

test: all
	scripts/install-packages test
	scripts/run-tests build

test-install: deb dist
	scripts/install-packages machines
	tests/interop/cluster/run build-packages/weft_*.deb
	tests/interop/cluster/newcomer

test-browser: all
	scripts/install-packages browser
	tests/browser/run

coverage: build-coverage/build.ninja
	ninja -C build-coverage
	scripts/install-packages test coverage
	scripts/coverage build-coverage

build-coverage/build.ninja:
	scripts/install-packages build
	meson setup build-coverage -Doptimization=0 -Db_coverage=true

# One build with clang serves the sanitizers and the fuzzer.
sanitize: build-sanitize/build.ninja
	ninja -C build-sanitize

build-sanitize/build.ninja:
	scripts/install-packages build sanitize
	CC=clang meson setup build-sanitize -Doptimization=1 -Dfuzz=true $(SANITIZE)

test-sanitize: sanitize
	scripts/install-packages test
	scripts/watch-sanitizers scripts/run-tests build-sanitize

fuzz: sanitize
	scripts/fuzz build-sanitize $(FUZZ_SECONDS)

fuzz-long: sanitize
	scripts/fuzz-long build-sanitize $(FUZZ_MINUTES)

chaos: all
	scripts/install-packages test
	tests/system/chaos.py --rounds $(CHAOS_ROUNDS) --seed $(CHAOS_SEED)

seeds: all
	scripts/run-seeds build $(FIRST_SEED) $(SEEDS)

lint: all
	scripts/lint check

format:
	scripts/lint format

docs: all
	build/settings-page >docs/settings.md

interop: zookeeper-sasl
	scripts/install-packages test interop
	tests/interop/run build/weft

bench: all
	scripts/install-packages interop
	bench/compare build/weft
	bench/listing/run build/weft

bench-node: all
	scripts/install-packages interop
	bench/node/run build/weft
	bench/shuffle/run build/weft
	bench/hdfs/run build

bench-engine: all
	build/bench-engine labels
	build/bench-engine preemption
	build/bench-engine scale
	build/bench-engine simulation

clean:
	rm -rf build build-coverage build-sanitize build-packages
