"""The options that set an estimator's parameters."""

import argparse
from collections.abc import Callable
from typing import Any


def _number_or(convert: Callable[[str], Any], *words: str) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            return text if text in words else convert(text)
        except ValueError:
            number = "a whole number" if convert is int else "a number"
            expected = " or ".join((number, *words))
            raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}") from None

    return parse


def _numbers(text: str) -> list[float]:
    return [_number_or(float)(each) for each in text.split(",")]


_whole, _number = _number_or(int), _number_or(float)

# For each constructor argument: its flags, its parser, its placeholder and its help.
PARAMETERS: dict[str, tuple[str, Callable[[str], Any], str, str]] = {
    "degree": (
        "--degree",
        _number_or(int, "auto"),
        "D",
        "of the curve or poly kernel; boundary: auto",
    ),
    "solver": ("--solver", str, "NAME", "exact or gd; for an SVM smo, interior, coordinate, osqp"),
    "margin": ("--margin", _number_or(float, "auto"), "M", "the boundary's, in y's units; auto"),
    "above": ("--above", str, "CLASS", "the class that lies above the boundary"),
    "learning_rate": ("--learning-rate", _number, "RATE", "descent's step; implies --solver gd"),
    "max_iter": ("--iterations", _whole, "N", "the most steps that the solver may take"),
    "kernel": ("--kernel", str, "NAME", "rbf (default), linear, poly or sigmoid"),
    "C": ("--C -C", _number, "C", "the cost of a mistake; inf asks for a hard margin"),
    "gamma": ("--gamma", _number_or(float, "scale", "auto"), "G", "a number, scale or auto"),
    "coef0": ("--coef0", _number, "R", "the constant of the poly and sigmoid kernels"),
    "nu": ("--nu", _number, "NU", "the bound on the share of margin errors"),
    "epsilon": ("--epsilon", _number, "E", "half the width of SVR's tube"),
    "Cs": ("--Cs", _numbers, "C,C", "the values of C to search"),
    "gammas": ("--gammas", _numbers, "G,G", "the values of gamma to search"),
    "scoring": ("--scoring", str, "NAME", "what the search maximises (default: accuracy)"),
    "tol": ("--tol", _number, "TOL", "an SVM's tolerance"),
    "class_weight": ("--class-weight", str, "balanced", "give every class the same total weight"),
    "n_jobs": ("--jobs", _whole, "N", "threads (default: all that are allowed)"),
}


def add_model_arguments(parser: argparse.ArgumentParser, without: tuple[str, ...] = ()) -> Any:
    add = parser.add_argument_group("the model").add_argument
    for name, (flags, parse, placeholder, text) in PARAMETERS.items():
        if name not in without:
            add(*flags.split(), dest=name, type=parse, metavar=placeholder, help=text)
    add("--probability", action="store_true", default=None, help="also learn class probabilities")
    add(
        "--standardize",
        action=argparse.BooleanOptionalAction,
        help="scale an SVM's columns (default: for a table, but not for a LIBSVM file)",
    )
    return add


def given_parameters(args: argparse.Namespace) -> dict[str, Any]:
    values = {name: getattr(args, name, None) for name in (*PARAMETERS, "probability")}
    return {name: value for name, value in values.items() if value is not None}


def flag_of(name: str) -> str:
    return PARAMETERS[name][0].split()[0] if name in PARAMETERS else f"--{name}"
