"""Two-class SVC: what can be fitted to partitions, by which method, and the model that results."""

import math
from typing import Any

import numpy as np

from polysep._checks import is_sparse
from polysep._dask.inputs import Reader
from polysep._dask.linear import fit_linear
from polysep._dask.partitions import Partitions
from polysep._dask.survey import take_survey
from polysep._dask.working_set import FIRST_ROWS, fit_working_set
from polysep._labels import check_classes
from polysep._parameters import check_choice
from polysep._svm.base import KERNELS
from polysep._svm.classifiers import SVC, BaseSVC, _wants_probability

MOST_SUMMED_COLUMNS = 500


def check_machine(model: BaseSVC) -> None:
    if not isinstance(model, SVC):
        raise TypeError(f"{type(model).__name__} cannot be fitted to a Dask collection; SVC can")
    if callable(model.kernel) or model.kernel == "precomputed":
        raise ValueError("a callable or precomputed kernel cannot be fitted to a Dask collection")
    if _wants_probability(model):
        raise ValueError(
            "probability=True is not available for a Dask collection: fit without it, and "
            "calibrate the decision values on a sample that fits in memory"
        )


def fit_svc(model: BaseSVC, X: Any, y: Any, sample_weight: Any) -> None:
    check_machine(model)
    check_choice("kernel, unless callable,", model.kernel, KERNELS)
    model._class_problem(np.eye(2), check_classes([0, 1], 2), None)  # bad settings cost no pass
    is_linear = model.kernel == "linear"
    parts = Partitions(X, y, sample_weight, Reader(sparse=True), bool(model.verbose))
    has_sums = (
        is_linear
        and math.isfinite(model._own_settings()["C"])
        and parts.columns <= MOST_SUMMED_COLUMNS
    )
    survey = take_survey(
        parts,
        model.class_weight,
        width=parts.columns + 1,
        moments=not is_linear and isinstance(model.gamma, str) and model.gamma == "scale",
        most=math.inf if has_sums else FIRST_ROWS,
    )
    assert survey.labels is not None
    problem = model._class_problem(survey.spread, survey.labels, survey.spread_weight)
    fit = fit_linear if has_sums and not is_sparse(survey.sample.table) else fit_working_set
    rows, fitted = fit(parts, survey, problem)

    numbers = parts.row_numbers(rows.ids[fitted.support])
    if fitted.status != "ok":
        problem.complain(fitted._replace(support=numbers))
    problem.X = rows.table
    model._finish_classes(X, problem, fitted, survey.labels)
    total = sum(parts.lengths)
    model.shape_fit_ = total, parts.columns
    # Assigning the attribute would count as the user's edit, and discard the solver's own w.
    model.__dict__["support_"] = numbers.astype(np.int32 if total < 2**31 else np.intp)
