"""Runs the Python examples of the README and the manual, and follows their links."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(name):
    return re.findall(r"^```python\n(.*?)^```", PAGES[name].read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name)])
def test_examples_run(name, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text("\n".join(examples(name)), "utf-8")
    result = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    prose = re.sub(r"```.*?```|`.*?`", "", PAGES[name].read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [link for link in targets if not (PAGES[name].parent / link).exists()] == []
