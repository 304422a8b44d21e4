PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TSC := build/node/node_modules/.bin/tsc

# Containers often set this. With it, every process that a test starts would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-browser test-oldest test-newest test-elsewhere lint bench study expert counter clean

demo: $(VENV)/.run
	$(BIN)/omi-sim tournament --games 1M --html

test: $(VENV)/.test
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal -m "not slow"

test-slow: $(VENV)/.slow
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal -m slow

# This needs Chromium or Chrome on the PATH, or named by the variable CHROMIUM.
test-browser: $(VENV)/.browser $(TSC)
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal tests/browser

# What depends on the system or on numba's version.
SHORT_SUITE = tests/test_cards.py tests/engine/test_vectors.py tests/runs/test_files.py \
	tests/cli/test_commands.py::test_bench_signature \
	tests/runs/test_machines.py::test_a_run_leaves_no_temporary_file \
	tests/runs/test_resuming.py::test_kill_9 \
	tests/plugins/test_compiling.py::test_integers_wrap_at_64_bits \
	tests/plugins/test_compiling.py::test_the_same_source_plays_the_same_cards_compiled_or_not \
	tests/plugins/test_isolation.py::test_one_bots_random_numbers_never_change_anothers \
	tests/plugins/test_isolation.py::test_helpers_that_share_a_name_never_mix \
	tests/plugins/test_isolation.py::test_a_bots_child_processes_end_with_its_run \
	tests/plugins/test_arrays.py::test_each_set_of_weights_plays_its_own_cards \
	tests/runs/test_fusing.py::test_with_a_scoring_plugin_and_every_sort_of_bot \
	tests/models/test_batch_bots.py::test_among_bots_that_remember_or_draw_and_other_batch_bots \
	tests/learning/test_vectors.py \
	tests/learning/test_training.py::test_one_seed_gives_one_player_on_any_machine \
	tests/runs/test_released_formats.py::test_it_replays
# What depends on the version of Python or of a library.
VERSIONS_SUITE = $(SHORT_SUITE) tests/plugins/test_exact.py tests/plugins/test_idioms.py \
	tests/plugins/test_compiling.py::test_no_array_operation_writes_to_the_true_scores \
	tests/plugins/test_cross_check.py::test_a_scoring_plugin_and_a_metric_are_checked \
	tests/authoring/test_tune.py::test_the_gain_is_that_of_fresh_games_and_may_be_none \
	tests/models/test_vector_env.py
TEST_TOOLS = hypothesis ipython psutil pytest pytest-xdist
OLDEST := build/oldest
NEWEST := build/newest
NEWEST_PYTHON := 3.15

test-oldest: | $(BIN)/python
	$(BIN)/python -m venv $(OLDEST)
	$(OLDEST)/bin/python -m pip install --quiet --disable-pip-version-check --editable . \
		$$($(BIN)/python tests/lowest_versions.py) $(TEST_TOOLS)
	$(OLDEST)/bin/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(VERSIONS_SUITE)

# This needs micromamba, which fetches the newest Python that numba supports.
test-newest:
	test -d $(NEWEST) || micromamba create --quiet --yes --prefix $(CURDIR)/$(NEWEST) \
		--channel conda-forge python=$(NEWEST_PYTHON) pip
	$(NEWEST)/bin/python -m pip install --quiet --disable-pip-version-check \
		--editable '.[parquet,pettingzoo]' $(TEST_TOOLS)
	$(NEWEST)/bin/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(VERSIONS_SUITE)

test-elsewhere:
	tests/other_systems.sh windows $(SHORT_SUITE)
	tests/other_systems.sh arm $(SHORT_SUITE)

lint: $(VENV)/.lint $(TSC)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(TSC) --project jsconfig.json

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.waiting
	$(BIN)/python -m benchmarks.outsiders

study: $(VENV)/.run
	rm -rf results/runs/study
	$(BIN)/python -m study

expert: $(VENV)/.run
	$(BIN)/python -m strategies._make_expert

counter: $(VENV)/.run
	$(BIN)/omi-sim tune benchmarks/tunable_counter.py --against counter --games 10M --seed 1

clean:
	rm -rf $(VENV) build .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "omi-sim needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(TSC):
	npm install --silent --no-save --no-package-lock --prefix build/node \
		typescript@5 @types/node@20 axe-core@4

# Each stamp file says that the package is installed, with the extra of the stamp's name.
$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# The tools for contributors are many, and uv installs them in half the time that pip takes.
$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/python -m uv pip install --quiet --python $(BIN)/python --editable '.[$*]'
	@touch $@
