"""The command's start-up, and reading a long table."""

import compileall
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import polysep

STUDENTS = Path(__file__).parents[1] / "examples/students.csv"
ROWS = 1_000_000


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True)


@pytest.mark.parametrize("model", ["boundary", "svc"])
def test_start_up(race, model):
    def check(ours, _):
        assert b"cross-validated" in ours.stdout

    compileall.compile_dir(polysep.__path__[0], quiet=1)  # as an installer does
    ours = python("-m", "polysep", "fit", STUDENTS, "--model", model)
    peers = {"import numpy": python("-c", "import numpy")}
    race(f"polysep fit --model {model}, 104 rows", ours, peers, 1 / 2, check)


@pytest.mark.parametrize(
    ("kind", "number", "labels"),
    [
        ("4 decimals", "{:.4f}", ["0", "1"]),
        ("17 digits", "{!r}", ["-1", "1"]),
        ("text labels", "{:.6f}", ["fail", "pass"]),
    ],
)
def test_million_rows(race, tmp_path, kind, number, labels):
    rng = np.random.default_rng(0)
    columns = *rng.normal(50, 20, (2, ROWS)).tolist(), rng.choice(labels, ROWS).tolist()
    path = tmp_path / "long.csv"
    path.write_text("x,y,label\n" + "".join(map(f"{number},{number},{{}}\n".format, *columns)))

    def check(table, frame):
        np.testing.assert_allclose(table.X, frame[["x", "y"]], rtol=1e-12)
        assert table.y.tolist() == frame["label"].tolist()

    peers = {"pandas.read_csv": lambda: pd.read_csv(path)}
    race(f"read_table, 1M rows, {kind}", lambda: polysep.read_table(path), peers, 1 / 1.5, check)
