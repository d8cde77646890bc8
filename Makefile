PYTHON ?= python3
BIN := .venv/bin
# One thread each: torch slows threefold when processes fight over the cores. Bytecode is kept
# even where the environment says not to, since the tests start hundreds of processes.
PYTEST := env OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal
# What the light install leaves out: what models need, and what only PostgreSQL and S3 need.
# earmark/runtime/installation.py has the same list.
NOT_IN_LIGHT := kaldi-native-fbank librosa safetensors sentence-transformers sentencepiece \
                torch transformers boto3 botocore psycopg

# uv installs several times as fast as pip, and is told of pip's mirror and folder of wheels.
UV := .venv-uv/bin/uv
pip_setting = $(or $(PIP_$(2)),$(shell $(PYTHON) -m pip config get global.$(1) 2>/dev/null))
SOURCES = $(addprefix --index-url ,$(call pip_setting,index-url,INDEX_URL)) \
          $(addprefix --find-links ,$(call pip_setting,find-links,FIND_LINKS))

.PHONY: run run-light setup setup-light pins lint test test-slow test-deployed test-light test-newest

run: .venv/requirements.installed
	$(BIN)/earmark serve

run-light: setup-light
	.venv-light/bin/earmark serve

setup: .venv/requirements-dev.installed

setup-light: .venv-light/requirements-light.installed

# The light install is a quarter smaller for compiling only the modules that it comes to use.
.venv/%: BYTECODE := --compile-bytecode

# The name of each mark says which requirements file it stands for.
.SECONDEXPANSION:
%.installed: $$(notdir $$*).txt pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --seed --python $(PYTHON) $(@D)
	$(UV) pip install --python $(@D) $(SOURCES) $(BYTECODE) --requirements $<
	$(UV) pip install --python $(@D) $(SOURCES) --quiet --no-deps --editable .
	touch $@

$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet --disable-pip-version-check uv

# Keeps the versions that are pinned already; add UPGRADE=--upgrade for the newest. CUDA's libraries
# are left to torch, since only some of its builds need them.
COMPILE = $(UV) pip compile pyproject.toml --universal --python-version 3.11 --no-annotate \
          --custom-compile-command "make pins"
WITHOUT_CUDA = grep -v -E '^(cuda-|nvidia-|triton)'
pins: | $(UV)
	cp requirements-dev.txt .venv-uv/pins.txt
	$(COMPILE) --quiet $(UPGRADE) --extra dev --output-file .venv-uv/pins.txt
	$(WITHOUT_CUDA) .venv-uv/pins.txt > requirements-dev.txt
	$(COMPILE) --constraints .venv-uv/pins.txt | $(WITHOUT_CUDA) > requirements.txt
	printf '%s\n' $(NOT_IN_LIGHT) | $(COMPILE) --constraints .venv-uv/pins.txt --excludes - > requirements-light.txt

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/deptry .
	$(BIN)/mypy

test: lint
	$(PYTEST) -m "not slow"

test-slow: setup
	$(PYTEST) -m slow

# The light install's main job, driven from the complete one.
test-light: setup setup-light
	EARMARK_LIGHT_PYTHON=$(CURDIR)/.venv-light/bin/python $(BIN)/pytest tests/webapp/test_light.py

# The same job as an install from the wheel has it: with the newest packages that pyproject.toml
# allows, and the newest Python.
NEWEST_PYTHON ?= python3.14
test-newest: setup
	$(UV) venv --quiet --clear --python $(NEWEST_PYTHON) .venv-newest
	printf '%s\n' $(NOT_IN_LIGHT) | $(UV) pip install --python .venv-newest $(SOURCES) --excludes - .
	EARMARK_LIGHT_PYTHON=$(CURDIR)/.venv-newest/bin/python $(BIN)/pytest tests/webapp/test_light.py

# The same tests on PostgreSQL and Redis, and the whole loop with S3. Needs initdb, postgres,
# redis-server and weed on the PATH. What touches no database has run already.
test-deployed: setup
	$(BIN)/python -m tests.services $(PYTEST) $(addprefix --ignore tests/,benchmarks earmark ml)
