"""The command's start-up, and reading a long table."""

import compileall
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import polysep

STUDENTS = Path(__file__).parents[1] / "examples/students.csv"
ROWS = 1_000_000
SCRIPT = """
import sys
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

table = pd.read_csv(sys.argv[1], header=None).to_numpy()
X, y = table[:, :-1], table[:, -1]
model = make_pipeline(StandardScaler(), SVC())
folds = StratifiedKFold(5, shuffle=True, random_state=0)
print(model.fit(X, y).score(X, y), cross_val_score(model, X, y, cv=folds).mean())
"""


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


def test_whole_command(race, data_dir):
    def check(ours, theirs):
        facts, (accuracy, held_out) = json.loads(ours.stdout), map(float, theirs.stdout.split())
        assert facts["accuracy"] == pytest.approx(accuracy, abs=1e-3)
        assert facts["cv_accuracy"] == pytest.approx(held_out, abs=1e-2)  # the folds differ

    path = data_dir / "tabular/phoneme.csv"
    ours = python("-m", "polysep", "fit", path, "--model", "svc", "--json")
    peers = {"scikit-learn script": python("-c", SCRIPT, path)}
    race("polysep fit --model svc, phoneme, with 5 folds", ours, peers, 10, check)


def test_million_rows_with_gaps(race, tmp_path):
    rows = np.random.default_rng(0).integers(0, 1000, (ROWS, 3)).tolist()
    for row in rows[500::1000]:
        row[1] = ""
    path = tmp_path / "gaps.csv"
    path.write_text("x,y,label\n" + "".join(f"{x}.5,{y},{z % 2}\n" for x, y, z in rows))

    def check(table, frame):
        np.testing.assert_array_equal(np.c_[table.X, table.y], frame)

    def ours():
        return polysep.read_table(path, drop_missing=True)

    peers = {"pandas.read_csv": lambda: pd.read_csv(path).dropna()}
    race("read_table, 1M rows, 1,000 with a gap", ours, peers, 1 / 1.5, check)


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
    path.write_text(
        "x,y,label\n" + "".join(map(f"{number},{number},{{}}\n".format, *columns, strict=True))
    )

    def check(table, frame):
        np.testing.assert_allclose(table.X, frame[["x", "y"]], rtol=1e-12)
        assert table.y.tolist() == frame["label"].tolist()

    peers = {"pandas.read_csv": lambda: pd.read_csv(path)}
    race(f"read_table, 1M rows, {kind}", lambda: polysep.read_table(path), peers, 1 / 1.5, check)
