"""The C API. Compiled consumers look for ``polysep._capi.table``, so that name can never move."""

import os

from polysep._core.api.table import table

__all__ = ["get_include", "table"]


def get_include() -> str:
    """The folder of polysep.h and polysep.pxd, for a C compiler's and Cython's include paths."""
    return os.path.join(os.path.dirname(os.path.abspath(__file__)), "include")
