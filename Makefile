PYTHON ?= python3
BIN := .venv/bin
# One thread each: torch slows threefold when processes fight over the cores.
PYTEST := env OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: setup run lint test test-deployed

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --disable-pip-version-check -r requirements.txt
	$(BIN)/python -m pip install --disable-pip-version-check --no-deps -e .
	touch $@

run: setup
	$(BIN)/earmark serve

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

test: lint
	$(PYTEST)

# The same tests on PostgreSQL and Redis, and the whole loop with S3. Needs initdb, postgres,
# redis-server and weed on the PATH. What touches no database has run already.
test-deployed: setup
	$(BIN)/python -m tests.services $(PYTEST) --ignore tests/ml
