PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-slow lint benchmarks pictures

run: .venv/has-app
	$(BIN)/breakeven

test: .venv/has-tools
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: .venv/has-tools
	$(BIN)/pytest -n 2 --dist loadfile -m slow

lint: .venv/has-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmarks: .venv/has-tools
	$(BIN)/pip install --quiet -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks

pictures: .venv/has-tools
	$(BIN)/python -m scripts.pictures

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Breakeven needs Python 3.11 or newer. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-app: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/pip install --disable-pip-version-check -e .
	@touch $@

.venv/has-tools: .venv/has-app requirements-dev.txt
	$(BIN)/pip install --disable-pip-version-check -r requirements-dev.txt
	@touch $@
