# Every target sets up what it needs in .venv. Python 3.11 or later and Rust must be installed.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
SOURCES := pyproject.toml Cargo.toml Cargo.lock $(shell find rust python -type f \
	\( -name '*.rs' -o -name '*.toml' -o -name '*.py' -o -name '*.pyi' \))
export PYO3_PYTHON := $(BIN)/python

.PHONY: test lint bench kernels

test: .venv/installed
	cargo test --workspace --exclude shortlist-bindings
	$(BIN)/python -m pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml shortlist._core
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target --no-default-features -- -D warnings

# `make bench ONLY="race memory"` runs some of them.
bench: .venv/installed .venv/bench
	$(BIN)/python -m benchmarks $(ONLY)

kernels:
	cargo bench --package shortlist-core --bench kernels

.venv/tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --group test --group lint --group package
	touch $@

.venv/bench: .venv/tools
	$(BIN)/python -m pip install --quiet --group bench
	touch $@

# The tests run against the package as a user installs it.
.venv/installed: .venv/tools $(SOURCES)
	$(BIN)/python -m pip install --quiet '.[plot,ray]'
	touch $@
