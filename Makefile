PYTHON ?= python3
BIN := .venv/bin

.PHONY: league test lint starters

league: .venv/installed
	$(BIN)/arena league connect4

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

starters: .venv/installed
	$(BIN)/python plugins/build_starters.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,box2d,cluster,cma,openspiel,pettingzoo,sb3]'
	touch $@
