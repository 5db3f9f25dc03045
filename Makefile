PYTHON ?= python3
BIN := .venv/bin
# One more worker than two cores, since many tests wait. Each further one repeats some compiling.
PYTEST_OPTIONS := --numprocesses 3 --dist loadfile --no-loadscope-reorder
MYPY := mypy-linux mypy-darwin mypy-win32

# The tests start thousands of processes, each of which would compile its imports afresh.
unexport PYTHONDONTWRITEBYTECODE

# Something of every package, with little compiling and no browser, window or ladder.
QUICK := tests/stats $(addprefix tests/, agents/test_game_faults.py bots/test_folders.py \
	collecting/test_again.py collecting/test_archives.py collecting/test_choosing.py \
	contests/test_referee.py ecosystem/test_hooks.py engine/test_json_games.py engine/test_referee.py \
	games/test_connect4.py input/test_input.py report/test_every_game.py server/test_records.py \
	tournament/test_results.py tournament/test_schedules.py training/test_networks.py \
	viewing/test_terminal.py)

# For trying other versions of the libraries.
LIBRARIES := tests/bots/test_turn.py tests/ecosystem/test_environments.py \
	tests/ecosystem/test_own_environments.py tests/engine/test_referee.py tests/report/test_contents.py \
	tests/stats/test_ratings.py tests/test_other_systems.py tests/test_stored_formats.py \
	tests/tournament/test_workers.py tests/training/test_devices.py tests/viewing/test_gifs.py

.PHONY: league test test-quick test-lowest test-latest bytecode lint style $(MYPY) starters

league: $(BIN)/arena
	$(BIN)/arena league connect4

test:
	$(MAKE) --jobs 4 .venv/kaggle/installed lint bytecode
	$(BIN)/pytest $(PYTEST_OPTIONS)

test-quick: style
	$(BIN)/pytest $(PYTEST_OPTIONS) $(QUICK)

test-lowest: RESOLUTION := lowest-direct
test-latest: RESOLUTION := highest
test-lowest test-latest: .venv/installed
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv/$@
	$(BIN)/uv pip install --quiet --python .venv/$@ --resolution $(RESOLUTION) \
		--editable '.[cma]' 'pettingzoo>=1.28' 'hypothesis>=6.150' 'pytest>=9' 'pytest-xdist>=3.8'
	.venv/$@/bin/pytest $(PYTEST_OPTIONS) $(LIBRARIES)

# Written once, before pytest's workers would each do it. A sandboxed bot cannot write any.
bytecode: .venv/installed
	$(BIN)/python -m compileall -q arena games plugins
	-$(BIN)/pytest --collect-only --quiet >/dev/null

lint: style $(MYPY)

style: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports

$(MYPY): mypy-%: .venv/installed
	$(BIN)/mypy --platform $* --cache-dir .mypy_cache/$*

starters: .venv/installed
	$(BIN)/python plugins/build_starters.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Without the extras, some of which lag behind new Pythons.
$(BIN)/arena: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .

# Most of these 200 MB of source are never imported, so compiling is left to the first import.
.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev,atari,box2d,cluster,cma,openspiel,pettingzoo,sb3,server,tensorboard,tune]'
	touch $@

# Apart, as its dependencies clash with arena's. These few run the environments that are tested.
.venv/kaggle/installed: tests/contests/kaggle-requirements.txt | $(BIN)/pip
	$(PYTHON) -m venv --clear .venv/kaggle
	.venv/kaggle/bin/pip install --quiet --no-deps --requirement $<
	touch $@
