"""The exceptions and warnings that polysep raises."""

from collections.abc import Sequence


class NotSeparableError(ValueError):
    """No hard margin exists. ``rows`` prove it: they cannot be separated even on their own."""

    def __init__(self, message: str, rows: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.rows = list(rows)


class NotFittedError(ValueError, AttributeError):
    """The estimator was used before ``fit``."""


class ConvergenceWarning(UserWarning):
    """A fit stopped before it reached its tolerance."""
