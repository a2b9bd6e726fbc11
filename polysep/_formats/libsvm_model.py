"""Reads LIBSVM's model files: a header of named lines, then a line for each support vector."""

import math
from dataclasses import replace
from typing import Any, Literal, TextIO

import numpy as np

from polysep._atomic import FilePath
from polysep._core.formats.sparse_text import RowParser
from polysep._formats.imported import IMPORTED
from polysep._formats.libsvm_data import (
    MAX_LINE,
    Entries,
    check_zero_based,
    index_limit,
    parse_rows,
    parsed_entries,
    reading_text,
)
from polysep._formats.machine import Machine, reordered

# The file's names, and polysep's.
FORMULATIONS = {name: name for name in ("c_svc", "nu_svc", "nu_svr", "one_class")}
FORMULATIONS["epsilon_svr"] = "svr"
KERNELS = {name: name for name in ("linear", "rbf", "sigmoid", "precomputed")}
KERNELS["polynomial"] = "poly"
KERNEL_PARAMETERS = {
    "poly": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
_KEYS = {"svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho"}
_KEYS |= {"label", "probA", "probB", "prob_density_marks", "nr_sv"}
INT_LIMIT = 2**31
_MAX_UNANNOUNCED_INDEX = 2**24  # lower than in data, as predicting takes a number per column


class _Header:
    def __init__(self, text: TextIO) -> None:
        self.words: dict[str, list[str]] = {}
        self.lines = 0
        while line := text.readline(MAX_LINE):
            self.lines += 1
            key, *words = line.split() or [""]
            if key == "SV" and not words:
                return
            if key in self.words:
                raise ValueError(f"line {self.lines}: {key} is given twice")
            if key in _KEYS:
                self.words[key] = words
            elif key:
                raise ValueError(f"line {self.lines}: a LIBSVM model has no field {key[:40]!r}")
        raise ValueError("it ends before the line SV, so it is cut short or not a LIBSVM model")

    def _words(self, key: str, count: int) -> list[str]:
        if key not in self.words:
            raise ValueError(f"the header has no {key}")
        if len(self.words[key]) != count:
            raise ValueError(f"{key} has {len(self.words[key])} values, but needs {count}")
        return self.words[key]

    def choice(self, key: str, choices: dict[str, str]) -> str:
        (word,) = self._words(key, 1)
        if word not in choices:
            raise ValueError(f"{key} is {word[:40]!r}, not one of {', '.join(choices)}")
        return choices[word]

    def numbers(self, key: str, count: int = 1) -> np.ndarray:
        values = np.array([_number(word) for word in self._words(key, count)])
        if not np.isfinite(values).all():
            raise ValueError(f"{key} must hold finite numbers")
        return values

    def integers(self, key: str, count: int = 1, low: int = 0) -> np.ndarray:
        values = self.numbers(key, count)
        if ((values < low) | (values >= INT_LIMIT) | (values % 1 != 0)).any():
            raise ValueError(f"{key} must hold integers from {low} to {INT_LIMIT - 1}")
        return values.astype(np.int64)

    def kernel(self) -> tuple[str, int, float, float]:
        name = self.choice("kernel_type", KERNELS)
        used = KERNEL_PARAMETERS.get(name, ())
        degree = self.integers("degree").item() if "degree" in used else 3
        gamma, coef0 = (
            self.numbers(key).item() if key in used else 0.0 for key in ("gamma", "coef0")
        )
        if gamma < 0:
            raise ValueError("gamma must not be negative")
        return name, degree, gamma, coef0


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def _read_machine(text: TextIO, n_features: int | None, zero_based: Any) -> Machine:
    header = _Header(text)
    formulation, kernel = header.choice("svm_type", FORMULATIONS), header.kernel()
    count, total = header.integers("nr_class", low=1).item(), header.integers("total_sv").item()
    classifies = formulation in ("c_svc", "nu_svc")
    if count == 1 or (count != 2 and not classifies):
        raise ValueError(f"nr_class is {count}, which leaves no model of this svm_type")
    rho = header.numbers("rho", count * (count - 1) // 2)

    limit = index_limit(n_features, _MAX_UNANNOUNCED_INDEX)
    parser = RowParser(count - 1, "a coefficient", limit, header.lines + 1)
    if not parse_rows(text, parser):
        raise ValueError("it looks cut short, as its last line has no line end; if whole, add one")
    entries = parsed_entries(parser, n_features, zero_based)
    if entries.rows != total:
        raise ValueError(f"total_sv is {total}, but {entries.rows} support vectors follow")
    if kernel[0] == "precomputed":
        support, vectors = _training_rows(entries, limit), None
        columns = n_features or int(support.max(initial=0)) + 1
    else:
        support, vectors = np.arange(total), entries.table(least_columns=1)
        columns = vectors.shape[1]
    dual_coef = entries.leading.reshape(total, count - 1).T.copy()
    machine = Machine(
        formulation,
        columns,
        *kernel,
        vectors=vectors,
        support=support,
        n_support=np.array([total]),
        dual_coef=dual_coef,
        intercept=-rho,
    )
    return _with_classes(machine, header, count) if classifies else machine


def _training_rows(entries: Entries, limit: int) -> np.ndarray:
    """Under a precomputed kernel, a vector is its row's number in the training data."""
    numbers = entries.values
    valid = (numbers >= 1) & (numbers <= limit) & (numbers % 1 == 0)
    if (np.diff(entries.starts) != 1).any() or not valid.all():
        raise ValueError("with a precomputed kernel, each support vector must be 0:ROW_NUMBER")
    return numbers.astype(np.intp) - 1


def _with_classes(machine: Machine, header: _Header, count: int) -> Machine:
    labels, sizes = header.integers("label", count, -INT_LIMIT), header.integers("nr_sv", count)
    if len(set(labels.tolist())) != count:
        raise ValueError("a label is given twice")
    if sizes.sum() != len(machine.support):
        raise ValueError(f"nr_sv adds up to {sizes.sum()}, but total_sv is {len(machine.support)}")
    machine = replace(machine, classes=labels, n_support=sizes, rank=np.arange(count))
    if {"probA", "probB"} & header.words.keys():
        platt = np.column_stack(
            [header.numbers(key, len(machine.intercept)) for key in ("probA", "probB")]
        )
        iterates = count > 2 or _is_old(header)
        machine = replace(machine, platt=platt, coupling_steps=max(100, count) * iterates)
    return reordered(machine, np.argsort(labels))


def _is_old(header: _Header) -> bool:
    """Old releases wrote six digits, and ran the coupling iteration for two classes as well."""
    words = (header.words[key][0] for key in ("rho", "probA", "probB"))
    return all(word == f"{float(word):g}" for word in words)


def _estimator(machine: Machine) -> Any:
    kernel = machine.kernel, machine.degree, machine.gamma, machine.coef0
    used = KERNEL_PARAMETERS.get(machine.kernel, ())
    model = IMPORTED[machine.formulation](
        kernel=machine.kernel, **{name: getattr(machine, name) for name in used}
    )
    sign, precomputed = -1 if len(machine.n_support) == 2 else 1, machine.vectors is None
    state = {
        "_kernel": kernel,
        "_coef": None,
        "n_features_in_": machine.columns,
        "shape_fit_": (machine.columns if precomputed else len(machine.support), machine.columns),
        "support_": machine.support.astype(np.int32),
        "support_vectors_": np.empty((0, 0)) if precomputed else machine.vectors,
        "n_support_": machine.n_support.astype(np.int32),
        "dual_coef_": sign * machine.dual_coef,
        "intercept_": sign * machine.intercept,
    }
    if machine.rank is not None:
        platt = np.empty((0, 2)) if machine.platt is None else machine.platt
        state |= {
            "probability": machine.platt is not None,
            "classes_": machine.classes,
            "tie_order_": np.argsort(machine.rank),
            "coupling_steps_": machine.coupling_steps,
            "probA_": platt[:, 0].copy(),
            "probB_": platt[:, 1].copy(),
        }
    model.__setstate__(state)
    return model


def read_libsvm_model(
    path: FilePath, n_features: int | None = None, *, zero_based: bool | Literal["auto"] = "auto"
) -> Any:
    """The fitted ``SVC``, ``NuSVC``, ``SVR``, ``NuSVR`` or ``OneClassSVM`` in a LIBSVM model file.

    It predicts as ``svm-predict`` does, with ``-b 1`` if the file has probabilities. The arguments
    are those of ``read_libsvm``.
    """
    check_zero_based(zero_based)
    with reading_text(path) as text:
        return _estimator(_read_machine(text, n_features, zero_based))
