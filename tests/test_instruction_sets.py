import os
import subprocess
import sys
from pathlib import Path

import pytest

import polysep
from polysep._core.kernels.dispatch import INSTRUCTION_SETS

NARROWER = INSTRUCTION_SETS[: INSTRUCTION_SETS.index(polysep.cpu_info()["isa"])]


def python(*arguments, isa):
    return subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, "POLYSEP_ISA": isa},
        capture_output=True,
        text=True,
    )


@pytest.mark.kernels
def test_the_cap_is_obeyed():
    cap = os.environ.get("POLYSEP_ISA", INSTRUCTION_SETS[-1])
    assert INSTRUCTION_SETS.index(polysep.cpu_info()["isa"]) <= INSTRUCTION_SETS.index(cap)


@pytest.mark.parametrize("isa", NARROWER)
def test_kernels_pass_under_each_narrower_set(isa):
    result = python("-m", "pytest", "-q", "-m", "kernels", str(Path(__file__).parent), isa=isa)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr


def test_an_unknown_cap_is_named():
    result = python("-c", "import polysep; polysep.cpu_info()", isa="mmx")
    assert "POLYSEP_ISA must be one of baseline, avx2, avx512; got 'mmx'" in result.stderr
