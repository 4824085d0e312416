PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs examples bench

demo: .venv/.installed
	$(BIN)/heurika tune double-perovskites --model svr --optimizer ga
	@echo
	$(BIN)/heurika tune diabetes

test: .venv/.installed-test
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-docs
	rm -rf build/docs && mkdir -p build && cp -R docs build/docs
	$(BIN)/python docs/run_pages.py build/docs/tutorials/*.md
	$(BIN)/zensical build --clean --strict

examples: .venv/.installed-test
	$(BIN)/python docs/run_pages.py README.md docs/*.md docs/tutorials/*.md
	$(BIN)/python docs/images/held-out.py

bench: .venv/.installed-peers
	$(BIN)/python -m benchmarks.manual

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	$(if $(filter test peers,$*),$(BIN)/python -m pip install --quiet --no-deps mealpy)
	@touch $@
