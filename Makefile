PYTHON ?= python3
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
READY := .venv/installed
LOWEST ?= .venv-lowest

.PHONY: run test test-lowest lock

run: $(READY)
	$(BIN)/python -m sim run scenarios/eight_uav.toml

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -r requirements.lock
	$(BIN)/python -m pip install -q --no-deps -e .
	touch $@

# Tests with each `name>=version` of pyproject.toml at exactly that version. TESTS may name some of the tests.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/$(SCRIPTS)/python -m pytest -q $(or $(TESTS),-n 2)

$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv $(LOWEST)
	sed -nE 's/.*"([A-Za-z0-9_-]+)(\[.*\])?>=([0-9.]+).*/\1==\3/p' pyproject.toml > $(LOWEST)/lowest.txt
	$(LOWEST)/$(SCRIPTS)/python -m pip install -q -c $(LOWEST)/lowest.txt -e ".[test]"
	touch $@

# Pins what .venv holds. torch keeps no build label, so that each platform takes its own build.
lock:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock
