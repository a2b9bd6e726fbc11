"""A new process that fits two small models, beside one that only uses NumPy."""

import os
import subprocess
import sys

DATA = (
    "import numpy as np; X = np.sin(np.arange(200.0) ** 2).reshape(100, 2); y = X.sum(axis=1) > 0\n"
)
FITS = (
    "import polysep\n"
    "print(polysep.SVC().fit(X, y).score(X, y), polysep.PolynomialBoundary().fit(X, y).score(X, y))"
)


def test_start_up(race, tmp_path):
    # Both sides run from bytecode, as installed packages do.
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}

    def process(code):
        return lambda: subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env)

    def check(scores, _):
        assert min(map(float, scores.split())) > 0.95

    peers = {"NumPy alone": process(DATA)}
    race("new process: import, SVC and boundary", process(DATA + FITS), peers, 1 / 1.3, check)
