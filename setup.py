"""Builds src/ into polysep._core, with each vector kernel once per instruction set."""

import compileall
import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SANITIZE = bool(os.environ.get("POLYSEP_SANITIZE"))
PLATFORM = sysconfig.get_platform()
JOBS = os.process_cpu_count()

# Cython finds a .pxd by its package path, so the sources are mirrored under that path.
# It does not track `from ..package cimport module` for rebuilds: write `cimport a.b.module as ...`.
STAGE = Path("build/sanitize/cython" if SANITIZE else "build/cython")
CORE = STAGE / "polysep/_core"

WINDOWS = PLATFORM.startswith("win")
# MSVC has no vector extensions. clang-cl has them, and links with the same libraries.
CLANG_CL = shutil.which("clang-cl") if PLATFORM == "win-amd64" else None

COMPILE_FLAGS = ["-O3", "-g0", "-fno-wrapv", "-fno-math-errno", "-ffp-contract=fast"]
# GCC would otherwise untangle the chains of FMAs that the kernels interleave. Clang ignores it.
COMPILE_FLAGS += ["-fno-tree-ter", "-Wno-ignored-optimization-argument", "-Wno-unused-function"]
LINK_FLAGS = []
if SANITIZE:
    LINK_FLAGS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    COMPILE_FLAGS += ["-O1", "-g1", "-fno-omit-frame-pointer", *LINK_FLAGS]

ISA_FLAGS: dict[str, list[str]] = {"baseline": []}
if CLANG_CL or (not WINDOWS and PLATFORM.endswith(("x86_64", "amd64", "universal2"))):
    ISA_FLAGS["avx2"] = ["-mavx2", "-mfma"]
    ISA_FLAGS["avx512"] = ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw", "-mfma"]
ALSO_IN_FLOAT32 = {"tiles", "scans"}

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": SANITIZE,
    "initializedcheck": SANITIZE,
    "nonecheck": SANITIZE,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}


def compile_flags(isa: str) -> list[str]:
    if WINDOWS:
        return [f"/clang:{flag}" for flag in COMPILE_FLAGS + ISA_FLAGS[isa] if CLANG_CL]
    if PLATFORM.endswith("universal2"):
        return COMPILE_FLAGS + [word for flag in ISA_FLAGS[isa] for word in ("-Xarch_x86_64", flag)]
    return COMPILE_FLAGS + ISA_FLAGS[isa]


def extension(source: Path, isa: str = "baseline", single: bool = False) -> Extension:
    macros = [("LANES_FLOAT32", "1")] if single else []
    if source.stem == "dispatch" and "avx2" in ISA_FLAGS:
        macros.append(("WIDE_KERNELS_BUILT", "1"))
    return Extension(
        ".".join(source.relative_to(STAGE).with_suffix("").parts),
        [source.as_posix()],
        include_dirs=["src", *(["polysep/include"] if source.parent.name == "api" else [])],
        define_macros=macros,
        extra_compile_args=compile_flags(isa),
        extra_link_args=LINK_FLAGS,
    )


def extensions() -> Iterator[Extension]:
    """A stub for each family of kernels, instruction set and precision; then every .pyx."""
    for family in sorted(Path("src/kernels").glob("*.pxi")):
        for isa in ISA_FLAGS:
            for suffix in ("", "32") if family.stem in ALSO_IN_FLOAT32 else ("",):
                stub = CORE / "kernels" / isa / f"{family.stem}{suffix}.pyx"
                if not stub.exists():
                    stub.write_text(f'include "../{family.name}"\n')
                yield extension(stub, isa, single=bool(suffix))
    for source in sorted(Path("src").rglob("*.pyx")):
        yield extension(CORE / source.relative_to("src"))


def stage_sources() -> None:
    shutil.copytree("src", CORE, dirs_exist_ok=True)
    shutil.copy2("polysep/include/polysep.pxd", CORE / "api/header.pxd")
    for package in Path("polysep").rglob("__init__.py"):
        (STAGE / package).parent.mkdir(parents=True, exist_ok=True)
        (STAGE / package).touch()


class BuildCore(build_ext):
    """Runs Cython only when something is to be compiled, so that metadata and sdists are quick."""

    def run(self) -> None:
        self.translate()
        asked = self.build_lib
        if self.editable_mode:  # pip's folder is a new one each time, which would rebuild it all
            self.build_lib = f"build/lib.{PLATFORM}-{sys.implementation.cache_tag}"
        super().run()
        self.build_lib = asked
        if self.inplace:  # as pip does, or under PYTHONDONTWRITEBYTECODE every start would compile
            compileall.compile_dir("polysep", quiet=1)

    def translate(self) -> None:
        translated = cythonize(
            self.extensions,
            include_path=[str(STAGE)],
            compiler_directives=DIRECTIVES,
            nthreads=JOBS,
            quiet=not self.distribution.verbose,
        )
        by_name = {module.name: module for module in translated}
        for module in self.extensions:
            done = by_name[module.name]
            module.sources, module.depends = done.sources, done.depends

    def build_extensions(self) -> None:
        if WINDOWS:
            self.compiler.initialize()  # before the threads race to do it
            self.compiler.cc = CLANG_CL or self.compiler.cc
        super().build_extensions()


if __name__ == "__main__":  # Cython's worker processes import this file on macOS and Windows
    stage_sources()
    setup(
        ext_modules=list(extensions()),
        cmdclass={"build_ext": BuildCore},
        options={"build_ext": {"parallel": JOBS}},
    )
