"""Runs the examples of the README and the manual as a reader would, and follows their links."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# tests/embedding/test_consumers.py builds and runs these, and the pages must quote them exactly.
CONSUMERS = {path.read_text() for path in ROOT.glob("examples/embedding/*.*")}
SHELL = f'polysep() {{ "{sys.executable}" -m polysep "$@"; }}\n'
COMPILE = "cat > main.c <<'END'\n{}END\ncc -std=c99 -Wall -Werror main.c -lm -o main\n./main\n"


def examples(name):
    """A page's blocks, but for those that set up the environment in which this test runs."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[name].read_text("utf-8"), re.M | re.S)
    return [
        (language, code)
        for language, code in blocks
        if code not in CONSUMERS and not code.startswith(("pip ", "make "))
    ]


def as_python(language, code):
    if language == "python":
        return code
    script = {"sh": SHELL + code, "c": COMPILE.format(code)}[language]
    if not all(map(shutil.which, ["sh", *re.findall(r"^(?:svm-\w+|cc)\b", script, re.M)])):
        return ""
    return f"__import__('subprocess').run(['sh', '-ec', {script!r}], check=True)\n"


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name)])
def test_examples_run_in_order(name, tmp_path):
    blocks = examples(name)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text("\n".join(as_python(*block) for block in blocks), "utf-8")
    result = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    commands = "".join(code for language, code in blocks if language == "sh")
    for output in re.findall(r"--(?:out|plot|plot-loss) (\S+)", commands):
        assert (tmp_path / output).stat().st_size


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    prose = re.sub(r"```.*?```|`.*?`", "", PAGES[name].read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [link for link in targets if not (PAGES[name].parent / link).exists()] == []
