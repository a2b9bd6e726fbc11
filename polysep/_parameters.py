"""Checks of single parameters. Each returns the value as a plain Python type."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np


def check_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, ends: str = "()"
) -> float:
    """A real number in an interval whose ``ends`` are "()", "[)", "(]" or "[]"."""
    real = type(value) in (float, int) or isinstance(value, numbers.Real)
    if real and (
        low < value < high
        or (value == low and ends[0] == "[")
        or (value == high and ends[1] == "]")
    ):
        return float(value)
    raise ValueError(
        f"{name} must be a number in {ends[0]}{low:g}, {high:g}{ends[1]}; got {value!r}"
    )


def check_integer(name: str, value: Any, low: int = 0, high: int = 2**63 - 1) -> int:
    """An integer from ``low`` to ``high``, both included."""
    whole = type(value) is int or (isinstance(value, numbers.Integral) and type(value) is not bool)
    if whole and low <= value <= high:
        return int(value)
    span = f"of at least {low}" if high == 2**63 - 1 else f"from {low} to {high}"
    raise ValueError(f"{name} must be an integer {span}; got {value!r}")


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def check_flag(name: str, value: Any) -> bool:
    if type(value) is bool or (isinstance(value, np.bool_ | numbers.Integral) and value in (0, 1)):
        return bool(value)
    raise ValueError(f"{name} must be True or False; got {value!r}")


def check_seed(random_state: Any) -> int:
    """A seed from an integer or a NumPy generator. None is 0, so that results repeat."""
    if random_state is None:
        return 0
    if hasattr(random_state, "bytes"):
        return int.from_bytes(random_state.bytes(4), "little")
    return check_integer("random_state", random_state)
