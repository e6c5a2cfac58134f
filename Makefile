PYTHON ?= python3
VENV ?= .venv
# On Linux, https://download.pytorch.org/whl/cpu spares you the CUDA libraries of PyPI's torch.
TORCH_INDEX ?=
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: install run test integration lint

install: $(VENV)/installed

# pip compiles no bytecode for an editable install, and some environments forbid Python to keep any.
$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade pip
ifneq ($(TORCH_INDEX),)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --no-deps \
		--index-url $(TORCH_INDEX) torch
endif
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q bearingflow flows models tasks
	touch $@

# DVC needs git, which a source archive lacks. data.dvc describes what the simulator writes.
run: install
	test -e .git || git init --quiet
	test -d data || $(BIN)/python -m bearingflow.datasets.simulator data
	test -d inbox || $(BIN)/python -m bearingflow.datasets.fleet .
	$(BIN)/bearingflow run

test: install
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# Needs postgres, weed (SeaweedFS) and docker-compose on the path.
integration: install
	$(BIN)/pytest -m integration

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports --no-cache
