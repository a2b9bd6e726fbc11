"""Chooses the instruction set, once, and loads only the kernels built for it."""

from ..runtime.platform cimport cpu_level

import os
from importlib import import_module

INSTRUCTION_SETS = ("baseline", "avx2", "avx512")

cdef const void* tables[<int> FAMILY_COUNT]


cdef void register_table(Family family, const void* table) noexcept nogil:
    tables[<int> family] = table


cdef const void* table_of(Family family) noexcept nogil:
    return tables[<int> family]


def _choose() -> str:
    cap = os.environ.get("POLYSEP_ISA") or INSTRUCTION_SETS[2]
    if cap not in INSTRUCTION_SETS:
        raise ValueError(f"POLYSEP_ISA must be one of {', '.join(INSTRUCTION_SETS)}; got {cap!r}")
    return INSTRUCTION_SETS[min(cpu_level(), INSTRUCTION_SETS.index(cap))]


def _load(*families: str) -> None:
    for family in families:
        import_module(f"polysep._core.kernels.{isa}.{family}")


isa = _choose()
_load(
    # Polynomials
    "polynomial",

    # Problems with explicit features
    "algebra",
    "interior",

    # Sparse linear problems
    "coordinate",

    # Probabilities
    "probability",

    # Kernel machines
    "tiles",
    "tiles32",
    "scans",
    "scans32",
)
