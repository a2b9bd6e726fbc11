"""The exceptions and warnings that polysep raises."""

import functools
import sys
import warnings
from collections.abc import Sequence
from typing import Any


class NotSeparableError(ValueError):
    """No hard margin exists. ``rows`` prove it: they cannot be separated even on their own."""

    def __init__(self, message: str, rows: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.rows = list(rows)


class NotFittedError(ValueError, AttributeError):
    """The estimator was used before ``fit``."""


class ConvergenceWarning(UserWarning):
    """A fit stopped before it reached its tolerance."""


class DataConversionWarning(UserWarning):
    """Input was reshaped to fit."""


@functools.cache
def _joined(ours: type, theirs: type) -> type:
    def reduce(error: Exception) -> tuple[Any, ...]:
        return compatible, (ours, *error.args)

    return type(ours.__name__, (ours, theirs), {"__module__": "polysep", "__reduce__": reduce})


def compatible(kind: type, *args: object) -> Any:
    """An instance of ``kind``, and of scikit-learn's class of that name if it is loaded."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), kind.__name__, None)
    return (_joined(kind, theirs) if theirs else kind)(*args)


def warn(message: str, kind: type[Warning] = ConvergenceWarning) -> None:
    """Warn, pointing at the first caller outside polysep."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("polysep."):
        frame, level = frame.f_back, level + 1
    warnings.warn(compatible(kind, message), stacklevel=level)
