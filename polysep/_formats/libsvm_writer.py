"""Writes an SVM as a LIBSVM model file, with its scaling and its labels in files beside it."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from polysep._atomic import FilePath, replacing
from polysep._core.formats.sparse_text import format_rows
from polysep._errors import warn
from polysep._formats.libsvm_model import FORMULATIONS, INT_LIMIT, KERNEL_PARAMETERS, KERNELS
from polysep._formats.machine import Machine, machine_of, reordered
from polysep._formats.state import check_model, is_polynomial
from polysep._svm.predictors import pair_weights

_DECISION_TOLERANCE = 1e-6
_VECTORS_AT_ONCE = 1024


def write_libsvm_model(model: Any, path: FilePath) -> list[str]:
    """Write a fitted SVM for LIBSVM, and return the paths of the files written.

    The format holds neither scaling nor text labels. So a ``Standardized`` model also gets
    ``PATH.range``, for ``svm-scale -r``, and labels other than integers are numbered from 0 and
    listed in ``PATH.labels``.
    """
    check_model(model)
    if is_polynomial(model):
        raise ValueError(f"LIBSVM's format holds only SVMs, not a {type(model).__name__}")
    machine, path = machine_of(model), os.fspath(path)
    if machine.break_ties and machine.platt is None:
        warn("LIBSVM has no break_ties: it gives a tied vote to the first class", UserWarning)
    if machine.rank is not None:
        machine = reordered(machine, np.argsort(machine.rank))
    if machine.coef is not None and not _vectors_suffice(machine, machine.coef):
        machine = _with_weights_as_vectors(machine, machine.coef)

    beside: dict[str, Iterable[str]] = {}
    if machine.mean is not None and machine.scale is not None:
        beside[f"{path}.range"] = _range_lines(machine.mean, machine.scale)
    if machine.classes is not None and not all(map(_is_int, machine.classes.tolist())):
        labels = dict(enumerate(machine.classes.tolist()))
        beside[f"{path}.labels"] = [json.dumps(labels, ensure_ascii=False, indent=1, default=str)]
        machine = replace(machine, classes=np.arange(len(labels)))
    contents = {path: _model_lines(machine), **beside}
    with contextlib.ExitStack() as drafts:  # no file is replaced until all are written
        for name, lines in contents.items():
            file = drafts.enter_context(replacing(name))
            file.writelines(f"{line}\n".encode() for line in lines)
            file.flush()
    for name in (f"{path}.range", f"{path}.labels"):
        if name not in contents and os.path.isfile(name):
            os.replace(name, f"{name}.old")
            warn(f"{name} does not belong to this model, and is now {name}.old", UserWarning)
    return list(contents)


def _is_int(label: Any) -> bool:
    return type(label) in (int, float) and label % 1 == 0 and -INT_LIMIT <= label < INT_LIMIT


def _vectors_suffice(machine: Machine, coef: np.ndarray) -> bool:
    """Whether LIBSVM's sum over the vectors gives the linear model. Large offsets spoil it."""
    vectors = csr_array(machine.vectors)
    if not vectors.nnz:
        return not coef.any()
    reach = abs(vectors).max(axis=0).toarray().ravel()
    summed = pair_weights(machine.dual_coef, machine.n_support, vectors).toarray()
    drift = (np.abs(summed - coef) @ reach).max()
    rounding = np.abs(machine.dual_coef).max() * vectors.power(2).sum(axis=1).max() * 1e-15
    return drift + rounding < _DECISION_TOLERANCE


def _with_weights_as_vectors(machine: Machine, coef: np.ndarray) -> Machine:
    """Each pair's w as the only vector of that pair, kept among its first class's."""
    groups = len(machine.n_support)
    first, second = np.triu_indices(max(groups, 2), 1)
    dual_coef = np.zeros((len(machine.dual_coef), len(coef)))
    dual_coef[second - 1, np.arange(len(coef))] = 1
    sizes = np.bincount(first, minlength=groups)
    return replace(machine, vectors=coef, dual_coef=dual_coef, n_support=sizes)


def _range_lines(mean: np.ndarray, scale: np.ndarray) -> Iterator[str]:
    """Mapping mean ± scale onto ±1 is standardising."""
    yield "x\n-1 1"
    ends = zip((mean - scale).tolist(), (mean + scale).tolist(), strict=True)
    for index, (low, high) in enumerate(ends, 1):
        yield f"{index} {low!r} {high!r}"


def _model_lines(machine: Machine) -> Iterator[str]:
    fields = {
        "svm_type": [name for name, ours in FORMULATIONS.items() if ours == machine.formulation],
        "kernel_type": [name for name, ours in KERNELS.items() if ours == machine.kernel],
        **{name: [getattr(machine, name)] for name in KERNEL_PARAMETERS.get(machine.kernel, ())},
        "nr_class": [max(len(machine.n_support), 2)],
        "total_sv": [machine.dual_coef.shape[1]],
        "rho": (-machine.intercept).tolist(),
    }
    if machine.classes is not None:
        fields["label"] = [int(label) for label in machine.classes]
        if machine.platt is not None:
            fields["probA"], fields["probB"] = machine.platt.T.tolist()
        fields["nr_sv"] = machine.n_support.tolist()
    for key, values in fields.items():
        yield " ".join([key, *map(str, values)])
    yield "SV"
    yield from _vector_lines(machine)


def _vector_lines(machine: Machine) -> Iterator[str]:
    weights = machine.dual_coef.T
    if machine.vectors is None:
        for own, row in zip(weights.tolist(), machine.support.tolist(), strict=True):
            yield " ".join([*map(repr, own), f"0:{row + 1}"])
        return
    for first in range(0, len(weights), _VECTORS_AT_ONCE):
        block = slice(first, first + _VECTORS_AT_ONCE)
        vectors = csr_array(machine.vectors[block], dtype=np.float64)
        head, *rest = format_rows(weights[block], vectors).splitlines()
        if first == 0 and f" {machine.columns}:" not in head:
            head += f" {machine.columns}:0"  # the only way to record the width
        yield "\n".join([head, *rest])
