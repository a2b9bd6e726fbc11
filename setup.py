"""Builds src/ into polysep._core, with each vector kernel once per instruction set."""

import os
import shutil
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Cython finds a .pxd by its package path, so the sources are mirrored under that path.
STAGE = Path("build/cython")
CORE = STAGE / "polysep/_core"

PLATFORM = sysconfig.get_platform()
MSVC = PLATFORM.startswith("win")
COMPILE_FLAGS = ["-O3", "-g0", "-fno-wrapv", "-fno-math-errno", "-ffp-contract=fast"]
# GCC would otherwise untangle the chains of FMAs that the kernels interleave. Clang ignores it.
COMPILE_FLAGS += ["-fno-tree-ter", "-Wno-ignored-optimization-argument", "-Wno-unused-function"]
ISA_FLAGS: dict[str, list[str]] = {"baseline": []}
if PLATFORM.endswith("x86_64"):
    ISA_FLAGS["avx2"] = ["-mavx2", "-mfma"]
    ISA_FLAGS["avx512"] = ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw", "-mfma"]
ALSO_IN_FLOAT32 = {"tiles", "scans"}

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}


def extension(source: Path, flags: list[str], single: bool = False) -> Extension:
    return Extension(
        ".".join(source.relative_to(STAGE).with_suffix("").parts),
        [source.as_posix()],
        include_dirs=["src"],
        depends=[header.as_posix() for header in Path("src").glob("*.h")],
        define_macros=[("LANES_FLOAT32", "1")] if single else [],
        extra_compile_args=flags if MSVC else COMPILE_FLAGS + flags,
    )


def kernel_extensions() -> Iterator[Extension]:
    """One stub per family of kernels, instruction set and precision."""
    for family in sorted(Path("src/kernels").glob("*.pxi")):
        for isa, flags in ISA_FLAGS.items():
            for suffix in ("", "32") if family.stem in ALSO_IN_FLOAT32 else ("",):
                stub = CORE / "kernels" / isa / f"{family.stem}{suffix}.pyx"
                if not stub.exists():
                    stub.write_text(f'include "../{family.name}"\n')
                yield extension(stub, flags, single=bool(suffix))


shutil.copytree("src", CORE, dirs_exist_ok=True)
for package in Path("polysep").rglob("__init__.py"):
    (STAGE / package).parent.mkdir(parents=True, exist_ok=True)
    (STAGE / package).touch()

modules = [
    extension(CORE / source.relative_to("src"), []) for source in sorted(Path("src").rglob("*.pyx"))
]
setup(
    ext_modules=cythonize(
        [*modules, *kernel_extensions()], include_path=[str(STAGE)], compiler_directives=DIRECTIVES
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
