import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def fresh(tmp_path):
    """fresh(code, **variables): what a new interpreter prints. It must end well and quietly."""

    def run(code, **variables):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(code), encoding="utf-8")
        result = subprocess.run(
            [sys.executable, script],
            cwd=tmp_path,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.strip()

    return run
