PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)
CYTHON_SOURCES := $(shell find src polysep examples -name '*.pyx' -o -name '*.pxd' -o -name '*.pxi')

.PHONY: demo test lint test-wheel test-variant sanitize bench build clean

demo: $(VENV)/.plot build
	$(BIN)/polysep fit examples/students.csv --names midterm,attendance,result --plot boundary.png

test: $(VENV)/.test build lint
	$(BIN)/pytest -q

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(CYTHON_SOURCES)
	$(BIN)/mypy

test-wheel: $(VENV)/.test
	.ci/check-wheel $(BIN)/python

# These two build a whole package under build/, and test it in place of the checkout's.
build_apart = $(BIN)/python setup.py -q build --build-base build/$@ --build-lib build/$@/lib
test_apart = PYTHONPATH="$(CURDIR)/build/$@/lib" PYTHONSAFEPATH=1 $(BIN)/pytest -q $(ARGS)

# With another compiler or other flags: make test-variant CC=clang CFLAGS=-DLANES_PLAIN
test-variant: $(VENV)/.test
	rm -rf build/$@
	$(build_apart)
	$(test_apart)

# Python is not instrumented, so the runtime is preloaded, along with the C++ one that it hooks.
sanitize: $(VENV)/.test
	POLYSEP_SANITIZE=1 CC=gcc $(build_apart)
	POLYSEP_SANITIZE=1 PYTHONMALLOC=malloc UBSAN_OPTIONS=print_stacktrace=1 \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	$(test_apart) --capture=sys

# The two variables would hold the peers' BLAS to an older kernel.
bench: $(VENV)/.bench build
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/pytest benchmarks -q --benchmark-quiet $(ARGS); \
	status=$$?; $(BIN)/python benchmarks/report.py && exit $$status

build: $(BIN)/cython
	$(BIN)/python setup.py -q build_ext --inplace

clean:
	rm -rf build dist *.egg-info
	find polysep -name '*.so' -delete

$(BIN)/cython:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q "setuptools>=84" "Cython>=3.3"

# One marker file per installed extra. A variant's flags must not reach the checkout's own build.
$(VENV)/.%: pyproject.toml | $(BIN)/cython
	env -u CFLAGS $(BIN)/pip install -q --no-build-isolation -e ".[$*]"
	touch $@
