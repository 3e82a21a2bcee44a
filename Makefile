PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint soak bench

demo: .venv/demo-ready
	@$(BIN)/python -m tools.demo

test: lint
	$(BIN)/python -m tools.setup
	$(BIN)/python -m compileall -q providers
	$(BIN)/pytest --numprocesses auto -m "not slow"

lint: .venv/dev-ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: .venv/dev-ready
	$(BIN)/python -m tests.simulation.soak
	$(BIN)/python -m tests.engine.crashes
	$(BIN)/pytest --real-engine tests/terraform/races.py tests/terraform/aws_hub.py tests/terraform/aws_edits.py tests/cli/landing_zone.py
	$(BIN)/pytest tests/fresh_installs.py

bench: .venv/dev-ready
	$(BIN)/python -m tools.setup
	$(BIN)/python -m compileall -q providers benchmarks
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo-ready: requirements.txt pyproject.toml | $(BIN)/python
	@echo "Installing into .venv. This takes a minute or two, once."
	@$(BIN)/pip install --quiet --requirement requirements.txt --editable '.[sandbox]'
	@touch $@

.venv/dev-ready: requirements.txt requirements-dev.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@ .venv/demo-ready
