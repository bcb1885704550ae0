# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint conformance coverage bench gallery docs wheel-check

demo: .venv/.has-base
	$(BIN)/fourfold report examples/spam.csv --positive spam

test: .venv/.has-test
	$(BIN)/pytest -q

# Also PySpark (needs Java 17), Ibis and PyTorch.
test-all: test test-heavy

.PHONY: test-heavy
test-heavy: .venv/.has-test-all
	$(BIN)/pytest -q -m heavy

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

conformance: .venv/.has-test
	$(BIN)/python -m conformance

coverage: .venv/.has-base
	$(BIN)/python -m simulations

bench: .venv/.has-bench
	$(BIN)/python -m benchmarks $(ROWS)

gallery: .venv/.has-base
	$(BIN)/python examples/gallery.py

docs: .venv/.has-base
	$(BIN)/python -m tools.references

wheel-check: $(BIN)/python
	$(BIN)/python -m tools.check_install

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.has-base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
