"""What an installed package loads, and what it tells type checkers."""

import ast
import importlib
import os
import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

import polysep

PACKAGE = Path(polysep.__file__).parent


def test_default_fits_load_nothing_but_numpy_and_the_standard_library(fresh):
    loaded = fresh("""
        import sys
        import numpy as np
        before = set(sys.modules)
        import polysep
        X, y = np.sin(np.arange(200.0) ** 2).reshape(100, 2), np.arange(100) % 2
        for model in polysep.SVC(), polysep.SVC(kernel="linear"), polysep.PolynomialBoundary():
            model.fit(X, y).score(X, y)
        print(*set(sys.modules) - before)
    """).split()
    packages = {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names
    assert {name for name in packages if "cython" not in name} == {"polysep"}
    kernels = {name.split(".")[3] for name in loaded if name.startswith("polysep._core.kernels.")}
    assert kernels == {"dispatch", polysep.cpu_info()["isa"]}


@pytest.mark.skipif(not os.path.exists("/proc/cpuinfo"), reason="the CPU's flags come from /proc")
def test_the_widest_instruction_set_is_chosen(fresh):
    flags = set(Path("/proc/cpuinfo").read_text().split())
    avx2 = {"avx2", "fma"} <= flags
    avx512 = avx2 and {"avx512f", "avx512dq", "avx512bw", "avx512vl"} <= flags
    chosen = fresh("import polysep; print(polysep.cpu_info()['isa'])", POLYSEP_ISA="")
    assert chosen == ("baseline", "avx2", "avx512")[avx2 + avx512]


def test_an_uncompiled_checkout_explains_itself(tmp_path):
    (tmp_path / "polysep").mkdir()
    shutil.copy(PACKAGE / "__init__.py", tmp_path / "polysep")
    result = subprocess.run(
        [sys.executable, "-S", "-E", "-c", "import polysep"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "start Python in another folder" in result.stderr


def test_the_stub_names_what_is_loaded_lazily():
    stub = ast.parse((PACKAGE / "__init__.pyi").read_text())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    declared = {name.asname: node.module for node in imports for name in node.names}
    assert declared == {name: f"polysep.{module}" for name, module in polysep._MODULES.items()}
    assert (PACKAGE / "py.typed").exists()


def test_compiled_functions_and_classes_have_stubs():
    checked = 0
    for path in (PACKAGE / "_core").rglob(f"*{EXTENSION_SUFFIXES[0]}"):
        path = path.with_name(path.name.partition(".")[0])
        if path.parent.parent.name == "kernels":  # perhaps for another CPU, and with no names
            continue
        module = importlib.import_module(".".join(path.relative_to(PACKAGE.parent).parts))
        for name, value in vars(module).items():
            if getattr(value, "__module__", None) == module.__name__ and name[0] != "_":
                stub = ast.parse(path.with_suffix(".pyi").read_text(encoding="utf-8"))
                assert name in {getattr(node, "name", None) for node in stub.body}, path
                checked += 1
    assert checked


def test_a_users_mypy_sees_the_types(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "user.py").write_text(
        "import polysep\n"
        "text: str = polysep.PolynomialBoundary(3).fit([[0, 1]], [1]).equation()\n"
        "polysep.SVC(C='large')\n"
        "polysep.SVM()\n"
    )
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--no-error-summary", "user.py"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(PACKAGE.parent)},
        capture_output=True,
        text=True,
    )
    found = [(line.split(":")[1], line.split()[-1]) for line in result.stdout.splitlines()]
    assert found == [("3", "[arg-type]"), ("4", "[attr-defined]")], result.stdout + result.stderr
