PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CYTHON_SOURCES := $(shell find src polysep tests -name '*.pyx' -o -name '*.pxd' -o -name '*.pxi')

.PHONY: demo test lint bench build clean

demo: $(VENV)/.plot build
	$(BIN)/polysep fit examples/students.csv --plot boundary.png

test: $(VENV)/.test build lint
	$(BIN)/pytest -q

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(CYTHON_SOURCES)
	$(BIN)/mypy

# The two variables would hold the peers' BLAS to an older kernel.
bench: $(VENV)/.bench build
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/pytest benchmarks -q --benchmark-quiet $(ARGS)

build: $(BIN)/cython
	$(BIN)/python setup.py -q build_ext --inplace

clean:
	rm -rf build dist *.egg-info
	find polysep -name '*.so' -delete

$(BIN)/cython:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q "setuptools>=77" "Cython>=3.1"

# One marker file per installed extra.
$(VENV)/.%: pyproject.toml | $(BIN)/cython
	$(BIN)/pip install -q --no-build-isolation -e ".[$*]"
	touch $@
