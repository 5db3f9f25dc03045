PYTHON ?= python3
BIN := .venv/bin

.PHONY: league test lint starters

league: .venv/installed
	$(BIN)/arena league connect4

test: lint
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

starters: .venv/installed
	$(BIN)/python plugins/build_starters.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,cluster,box2d,openspiel,pettingzoo,sb3]'
	touch $@
