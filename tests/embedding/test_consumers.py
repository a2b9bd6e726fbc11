"""Compiles examples/embedding against whichever polysep is installed, and runs it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import polysep

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/embedding"


def python(folder, *arguments):
    # An unoptimised consumer compiles in a third of the time.
    env = {**os.environ, "CFLAGS": "-O0", "PYTHONSAFEPATH": ""}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def build(folder):
    result = python(folder, "setup.py", "-q", "build_ext", "--inplace")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("consumers"), dirs_exist_ok=True)
    build(folder)
    return folder


def test_the_cython_consumer(built, rng, monkeypatch):
    monkeypatch.syspath_prepend(built)
    from from_cython import classify

    X, new = rng.normal(size=(2, 300, 3))
    y = np.floor(X[:, 0] * X[:, 1]).clip(-1, 1)
    assert (classify(X, y, new, 5) == polysep.SVC(C=5).fit(X, y).predict(new)).all()
    with pytest.raises(ValueError, match="NaN"):
        classify(X, y, new * np.nan, 5)


def test_the_c_consumer_imports_polysep_itself(built):
    result = python(built, "-c", "import from_c; print(*from_c.line())")
    assert list(map(float, result.stdout.split())) == pytest.approx([1, 1]), result.stderr


def test_a_consumer_of_a_later_version_is_refused(tmp_path):
    header = Path(polysep.get_include(), "polysep.h").read_text()
    later = header.replace("#define POLYSEP_API_VERSION ", "#define POLYSEP_API_VERSION 9")
    (tmp_path / "polysep.h").write_text(later)
    shutil.copy(EXAMPLE / "from_c.c", tmp_path)
    (tmp_path / "setup.py").write_text(
        "from setuptools import Extension, setup\n"
        "setup(ext_modules=[Extension('from_c', ['from_c.c'], include_dirs=['.'])])"
    )
    build(tmp_path)
    assert "upgrade polysep" in python(tmp_path, "-c", "import from_c").stderr


@pytest.mark.parametrize("name", ["from_cython.pyx", "from_c.c", "setup.py"])
def test_the_manual_shows_what_is_tested(name):
    manual = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")
    assert (EXAMPLE / name).read_text() in manual
