# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Drives Kbuild and CMake. Everything that is built goes into build/.

PREFIX ?= /usr/local
DESTDIR ?=
# The lab kernel that `make guest` builds for: any that `tools/lab/mrc-lab --kernel` takes.
KERNEL ?= stock
# Passed on to the script behind a target that runs something.
ARGS ?=
# The kernel headers to build the module with. By default scripts/find-headers chooses.
KDIR ?=

MAKEFLAGS += --no-print-directory
export PYTHONDONTWRITEBYTECODE := 1

# Several labs may start at once, and two ninjas in one folder corrupt it.
locked := flock build/.lock
ninja := $(locked) ninja -C build -j $(shell nproc)
guest_tests := $(patsubst %/CMakeLists.txt,%/all,$(wildcard tests/selftests/*/CMakeLists.txt))
# Programs for an arm64 guest are cross-built in a folder of their own.
arm64 := $(filter arm64%,$(KERNEL))
guest_build := build$(if $(arm64),/arm64)
guest_ninja := $(locked) ninja -C $(guest_build) -j $(shell nproc)

.PHONY: all module user products guest guest-tests test-tools mrc-sim
.PHONY: deps demo test lint bench sim fuzz soak coverage clangd
.PHONY: deb test-arm64 test-install test-links test-libibverbs test-programs test-storage
.PHONY: test-kernels install uninstall clean help

all: module user ## build the module (KDIR= picks the kernel), libraries, tools and tests

module:
	@kdir=$(or $(KDIR),$$(scripts/find-headers --or-lab)) && \
		scripts/build-modules "$$kdir" drivers/mrc >/dev/null

user: build/build.ninja
	@$(ninja)

products: build/build.ninja
	@$(ninja) mrc mrcctl mrcperf

build/build.ninja:
	@mkdir -p build
	@$(locked) cmake -S . -B build -G Ninja --log-level=WARNING

build/arm64/build.ninja:
	@scripts/install-deps test-arm64
	@root=$$(tools/lab/provision arm64-root) && mkdir -p build && \
		$(locked) cmake -S . -B build/arm64 -G Ninja --log-level=WARNING \
			--toolchain tools/lab/arm64.cmake -DCMAKE_SYSROOT="$$root"

# What tools/lab/mrc-lab needs. It finds the modules through build/lab/KERNEL.
guest: $(guest_build)/build.ninja
	@kernel=$$(tools/lab/provision $(KERNEL)) && mkdir -p build/lab && \
		tree=$$(scripts/build-modules --strict $$kernel/build drivers/mrc tools/lab/qdisc \
			$(if $(filter debug,$(KERNEL)),tests/kunit)) && \
		ln -sfn "$$tree" build/lab/$(KERNEL)
	@$(guest_ninja) mrc mrcctl mrcperf $(if $(arm64),,iwarp_connect mpi_exact)

guest-tests: guest
	@$(if $(guest_tests),$(guest_ninja) $(guest_tests))

# Others' programs that selftests run, where a guest can find them.
test-tools:
	@mkdir -p build/lab && for part in source node-exporter promtool pyverbs storage; do \
		folder=$$(tools/lab/provision $$part) && ln -sfn "$$folder" build/lab/$$part || exit; \
	done

mrc-sim: build/build.ninja
	@$(ninja) mrc-sim mrc-proto-bench

deps: ## install the Debian packages that are missing
	@scripts/install-deps

demo: deps ## boot the lab and show the main job
	@tools/lab/demo $(ARGS)

test: deps ## lint and every test; ARGS=NAME runs some
	@scripts/run-tests $(ARGS)

lint: deps ## linters and type checkers; ARGS=FILE checks some files
	@scripts/lint $(ARGS)

bench: deps ## speed beside rxe, and the fault experiments; ARGS=PART runs some
	@tools/lab/bench $(ARGS)

sim: deps mrc-sim ## the simulator's long run
	@tests/sim/run $(ARGS)

fuzz: deps ## fuzz each target for 10 minutes; ARGS=TARGET runs some
	@tests/fuzz/run $(ARGS)

soak: deps ## 30 minutes of verified traffic while things break; ARGS=MINUTES
	@tests/soak/run $(ARGS)

coverage: deps ## the driver's lines that tests execute; ARGS=proto or driver
	@scripts/coverage $(ARGS)

clangd: build/build.ninja ## write compile_commands.json, for the driver and user space
	@$(ninja) build.ninja >/dev/null
	@kdir=$(or $(KDIR),$$(scripts/find-headers --or-lab)) && \
		tree=$$(scripts/build-modules "$$kdir" drivers/mrc) && \
		scripts/compile-commands "$$kdir" "$$tree"

deb: ## build the Debian packages into build/deb
	@scripts/install-deps deb
	@scripts/build-debs

test-install: ## install and remove both ways in a clean Debian 12; ARGS=PART runs some
	@scripts/install-deps test-install
	@tests/packaging/run $(ARGS)

test-links: deps ## transfer between two guests over virtio-net
	@$(MAKE) guest KERNEL=stock && $(MAKE) guest KERNEL=6.1
	@tests/compat/two-guests

test-arm64: deps ## transfers and the verbs tests on emulated arm64; ARGS=KERNEL runs one
	@tests/compat/arm64 $(ARGS)

test-libibverbs: deps guest-tests ## the provider under other libibverbs; ARGS=VERSION runs some
	@tests/compat/libibverbs $(ARGS)

test-programs: deps ## MPI, UCX, libfabric and rdma_cm programs in full; ARGS=PART runs some
	@scripts/install-deps test-programs
	@$(MAKE) guest && $(ninja) mpich_exact
	@KERNEL=$(KERNEL) tests/compat/programs $(ARGS)

test-kernels: deps ## the selftests on Debian's newest kernel, and some on PREEMPT_RT
	@scripts/run-tests $(or $(ARGS),newest $(addprefix newest-rt/,kernel_api faults removal))

test-storage: deps test-tools ## verified NVMe and NFS while planes fail, twice; ARGS=MINUTES
	@tests/soak/storage $(ARGS)

install: ## build for the running kernel or KDIR, and install under DESTDIR and PREFIX
	@kdir=$(or $(KDIR),$$(scripts/find-headers)) && $(MAKE) products && \
		tree=$$(scripts/build-modules "$$kdir" drivers/mrc) && \
		scripts/install install '$(DESTDIR)' '$(PREFIX)' "$$tree"

uninstall: ## undo install
	@scripts/install uninstall '$(DESTDIR)' '$(PREFIX)'

clean: ## remove build/; the kernels in ~/.cache/mrc stay
	rm -rf build

help: ## show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' Makefile
