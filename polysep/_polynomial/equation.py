"""Writes a polynomial with as few digits as keep it close to the fitted curve."""

import math
from collections import Counter

import numpy as np

from polysep._polynomial.curve import Curve, expand

_LEAST_DIGITS, _ALL_DIGITS = 4, 17
_ROUNDING = 4 * np.finfo(float).eps  # of each term, for a reader who evaluates in float64
_LATEX_TEXT = str.maketrans(
    {mark: "\\" + mark for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)


def write_equation(
    curve: Curve,
    powers: np.ndarray,
    limits: np.ndarray,
    resolution: float,
    names: list[str],
    latex: bool,
) -> str:
    """In powers of x, or of x less a round number, or in Newton's form where both cancel."""
    low, high = limits[:, :-1]
    # No form does better than the rounding of y itself.
    enough = max(resolution / 2, 100 * _ROUNDING * abs(limits[:, -1]).max())
    for origin in np.zeros(len(low)), np.array(list(map(_round_centre, low, high, strict=True))):
        if (coef := expand(curve, origin)) is None:
            continue
        with np.errstate(over="ignore"):
            reach = np.maximum(abs(low - origin), abs(high - origin))
            sizes = np.nan_to_num(np.prod(reach**powers, axis=1))
            if _ROUNDING * (abs(coef) @ sizes) <= enough:
                nodes = np.broadcast_to(origin[:, None], curve[0].shape)
                return _write(_shortest(coef, sizes, resolution / 2), powers, nodes, names, latex)

    nodes, scales, (coef, _) = curve
    products = np.cumprod(np.column_stack([np.ones(len(scales)), scales]), axis=1)
    coef = coef * products[np.arange(len(scales)), powers].prod(axis=1)
    return _write(list(map(repr, coef.tolist())), powers, nodes, names, latex)


def _write(
    numbers: list[str], powers: np.ndarray, nodes: np.ndarray, names: list[str], latex: bool
) -> str:
    """A term's power p of column c is the product of x_c − node over the first p of nodes[c]."""
    *variables, result = (_name(name, latex) for name in names)
    text = ""
    for number, term in zip(numbers, powers, strict=True):
        if float(number):
            factors = [
                _factor(variables[column], node, power, latex)
                for column in np.flatnonzero(term)
                for node, power in Counter(nodes[column, : term[column]].tolist()).items()
            ]
            text += " - " if number[0] == "-" else " + "
            text += (r"\," if latex else "*").join([_number(number.lstrip("-"), latex), *factors])
    return f"{result} = {'-' * text.startswith(' -')}{text[3:] or '0'}"


def _round_centre(low: float, high: float) -> float:
    if low == high:
        return float(low)
    return round(float(low / 2 + high / 2), 1 - math.floor(math.log10(high - low)))


def _shortest(coef: np.ndarray, sizes: np.ndarray, allowed: float) -> list[str]:
    """The coefficients as text, rounded so that the curve moves by no more than is allowed."""
    kept = np.where(abs(coef) * sizes < allowed / 100 / len(coef), 0, coef).tolist()
    for digits in range(_LEAST_DIGITS, _ALL_DIGITS):
        texts = [f"{value:.{digits}g}" for value in kept]
        if abs(np.array(texts, float) - coef) @ sizes <= allowed:
            return texts
    return list(map(repr, kept))


def _number(text: str, latex: bool) -> str:
    digits, _, exponent = text.partition("e")
    if latex and exponent:
        return rf"{digits} \times 10^{{{int(exponent)}}}"
    return text.removesuffix(".0")


def _factor(variable: str, node: float, power: int, latex: bool) -> str:
    if node:
        variable = f"({variable} {'-' if node > 0 else '+'} {_number(repr(abs(node)), latex)})"
    if power == 1:
        return variable
    return f"{variable}^{{{power}}}" if latex else f"{variable}^{power}"


def _name(name: str, latex: bool) -> str:
    if not latex:
        return name if name.isidentifier() else f"[{name}]"
    if name.isascii() and name[:1].isalpha() and (len(name) == 1 or name[1:].isdigit()):
        return name if len(name) == 1 else f"{name[0]}_{{{name[1:]}}}"
    return rf"\text{{{' '.join(name.split()).translate(_LATEX_TEXT)}}}"
