PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tests start many processes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: try test test-slow lint docs snapshots bench

try: $(VENV)/.local
	@# A debate that ends unsettled exits 1, which is a result and not a broken build.
	$(BIN)/disputatio debate examples/plan.md --preset trial --max-rounds 2 || [ $$? -eq 1 ]

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal -m 'not slow'

test-slow: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

lint: $(VENV)/.dev .typecheck
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.dev
	$(BIN)/python -m disputatio.cli.reference > docs/commands.md

snapshots: $(VENV)/.dev
	RENEW_SNAPSHOTS=1 $(BIN)/pytest -q tests/tui/test_snapshots.py

bench: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet -e '.[bench]'
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.local: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[local]'
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[local,dev]'
	@touch $@ $(VENV)/.local

# The source folders install under one name; type checkers need to find them under it too.
.typecheck: Makefile
	mkdir -p $@/disputatio
	for part in __init__.py cli core prompts themes tui; do ln -sfn ../../$$part $@/disputatio/$$part; done
