"""Imports run one way, as docs/architecture.md says."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["runtime", "kernels", "solvers", "fit", "bindings", "formats", "api"]  # from the bottom


def compiled_imports(path):
    """The folders of src/ that a Cython file reaches."""
    text = path.read_text("utf-8")
    yield from re.findall(r"^\s*(?:from|c?import) polysep\._core\.(\w+)", text, re.M)
    for dots, name in re.findall(r"^\s*from (\.+)(\w+)", text, re.M):
        if path.parents[len(dots) - 1] == ROOT / "src":
            yield name


@pytest.mark.parametrize("layer", LAYERS)
def test_a_compiled_layer_imports_none_above_it(layer):
    above = LAYERS[LAYERS.index(layer) + 1 :]
    paths = list((ROOT / "src" / layer).rglob("*.p[xy][dix]"))
    assert paths
    assert [(p.name, name) for p in paths for name in compiled_imports(p) if name in above] == []


def test_every_compiled_folder_is_a_layer():
    assert {path.name for path in (ROOT / "src").iterdir() if path.is_dir()} == set(LAYERS)


def python_imports():
    """What each module imports as it loads. An import inside a function waits for its feature."""
    graph = {}
    for path in (ROOT / "polysep").rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        graph[module] = [
            (node.module, f"{node.module}.{alias.name}")
            for node in ast.parse(path.read_text("utf-8")).body
            if isinstance(node, ast.ImportFrom) and node.module.startswith("polysep.")
            for alias in node.names
        ]
    return {
        module: {inner if inner in graph else outer for outer, inner in names}
        for module, names in graph.items()
    }


@pytest.mark.parametrize("depth", [2, None], ids=["packages", "modules"])
def test_python_imports_have_no_cycle(depth):
    sorter = graphlib.TopologicalSorter()
    for module, imported in python_imports().items():
        own, *others = (tuple(name.split(".")[:depth]) for name in (module, *imported))
        sorter.add(own, *set(others) - {own})
    order = [name[1] for name in sorter.static_order() if len(name) > 1]  # or a CycleError
    assert order.index("_checks") < order.index("_estimator")
