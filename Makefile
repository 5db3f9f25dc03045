PYTHON ?= python3
BIN := .venv/bin

QUICK := tests/bots/test_turn.py tests/ecosystem/test_environments.py \
	tests/ecosystem/test_own_environments.py tests/engine/test_referee.py tests/report/test_contents.py \
	tests/stats/test_ratings.py tests/test_other_systems.py tests/test_stored_formats.py \
	tests/tournament/test_workers.py tests/training/test_devices.py tests/viewing/test_gifs.py

.PHONY: league test test-lowest test-latest lint starters

league: $(BIN)/arena
	$(BIN)/arena league connect4

test: lint .venv/kaggle/installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-lowest: RESOLUTION := lowest-direct
test-latest: RESOLUTION := highest
test-lowest test-latest: .venv/installed
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv/$@
	$(BIN)/uv pip install --quiet --python .venv/$@ --resolution $(RESOLUTION) \
		--editable '.[cma]' 'pettingzoo>=1.28' 'hypothesis>=6.150' 'pytest>=9' 'pytest-xdist>=3.8'
	.venv/$@/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(QUICK)

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --platform linux
	$(BIN)/mypy --platform darwin
	$(BIN)/mypy --platform win32
	$(BIN)/lint-imports

starters: .venv/installed
	$(BIN)/python plugins/build_starters.py

# Without the extras, some of which lag behind new Pythons.
$(BIN)/arena: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .

.venv/installed: $(BIN)/arena
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,atari,box2d,cluster,cma,openspiel,pettingzoo,sb3,server,tensorboard]'
	touch $@

# Apart, as its dependencies clash with arena's. These few run the environments that are tested.
.venv/kaggle/installed: tests/contests/kaggle-requirements.txt | $(BIN)/arena
	$(PYTHON) -m venv --clear .venv/kaggle
	.venv/kaggle/bin/pip install --quiet --no-deps --requirement $<
	touch $@
