"""Turns options into an estimator that suits the data, and fits it."""

import argparse
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

import polysep
from polysep._cli.data import column_ranges
from polysep._cli.options import flag_of, given_parameters
from polysep._cli.output import tell
from polysep._tables.sheet import list_lines
from polysep._tables.table import Table

ESTIMATORS = {
    "boundary": "PolynomialBoundary",
    "regression": "PolynomialRegression",
    "svc": "SVC",
    "nusvc": "NuSVC",
    "svr": "SVR",
    "nusvr": "NuSVR",
    "oneclass": "OneClassSVM",
    "svccv": "SVCCV",
}
POLYNOMIALS = ("boundary", "regression")
REGRESSORS = ("regression", "svr", "nusvr")
_MOST_CLASSES = 1000
_SEEDED = {"shuffle": True, "random_state": 0}  # files are often sorted, and runs should repeat


def model_name(text: str) -> str:
    """Also takes spellings such as nu-svc and OneClassSVM."""
    key = text.lower().replace("-", "").replace("_", "")
    return next((name for name, kind in ESTIMATORS.items() if key in (name, kind.lower())), text)


def prepare(table: Table, kind: str) -> None:
    """Refuse, in the command line's terms, data that this kind of model cannot take."""
    if kind in POLYNOMIALS and not isinstance(table.X, np.ndarray):
        if table.X.shape[1] > 1000:
            raise ValueError(f"{table.X.shape[1]} features are too many for a polynomial")
        table.X = table.X.toarray()
    if kind == "boundary" and table.X.shape[1] < 2:
        raise ValueError(
            f"a boundary needs two feature columns, x and y, beside the label {table.label_name}. "
            "To fit a curve to one feature, use --model regression"
        )
    if kind in REGRESSORS and table.y.dtype.kind == "U":
        raise ValueError(f"a regression needs numbers, but {table.label_name} holds text")
    if kind not in (*REGRESSORS, "oneclass"):
        _check_classes(table, kind)


def _check_classes(table: Table, kind: str) -> None:
    classes = sorted(set(table.y.tolist()))
    if len(classes) == 1:
        only = table.class_names[classes[0]] if table.class_names else classes[0]
        raise ValueError(
            f"the label {table.label_name} has only one class, {only}, and a classifier needs two; "
            "choose another with --label"
        )
    most = min(_MOST_CLASSES, max(20, len(table.y) // 2))
    measured = table.y.dtype.kind == "f" or len(classes) > most
    if len(classes) > 2 and (kind == "boundary" or measured):
        shown = ", ".join(map(str, classes[:5])) + ", ..." * (len(classes) > 5)
        ways = ["choose another column with --label"]
        if table.y.dtype.kind != "U":
            ways.append(f'split it with --label "{table.label_name}>={np.median(table.y):g}"')
            ways.append(f"predict it with --model {'regression' if kind == 'boundary' else 'svr'}")
        if not measured:
            ways.append("tell all the classes apart with --model svc")
        needs = (
            "a boundary separates two classes"
            if kind == "boundary"
            else "they do not look like classes"
        )
        raise ValueError(
            f"the label {table.label_name} has {len(classes)} values ({shown}), and {needs}. "
            "You can:" + "".join(f"\n  {way}" for way in ways)
        )


def find_class(table: Table, text: str) -> Any:
    classes = sorted(set(table.y.tolist()))
    for at, label in enumerate(classes):
        spellings = [str(label), f"+{label}", f"{label}.0", *table.class_names[at : at + 1]]
        if text in spellings:
            return label
    raise ValueError(f"there is no class {text!r}; the classes are {', '.join(map(str, classes))}")


def _parameters(
    args: argparse.Namespace, kind: str, table: Table, accepted: Collection[str]
) -> dict[str, Any]:
    params = given_parameters(args)
    if "n_jobs" not in accepted:
        params.pop("n_jobs", None)
    for name in params:
        if name not in accepted:
            raise ValueError(f"{flag_of(name)} does not apply to --model {kind}")
    if "learning_rate" in params and params.setdefault("solver", "gd") != "gd":
        tell("note", "--learning-rate has no effect without --solver gd")
    if "degree" in params and kind not in POLYNOMIALS and params.get("kernel") != "poly":
        tell("note", "--degree has no effect on an SVM without --kernel poly")
    if params.get("above", "auto") != "auto":
        params["above"] = find_class(table, params["above"])
    return params | {name: value for name, value in _SEEDED.items() if name in accepted}


def model_maker(
    args: argparse.Namespace, kind: str, table: Table, **fixed: Any
) -> Callable[[], Any]:
    """A function that makes the unfitted model, once for all rows and once for each fold."""
    estimator = getattr(polysep, ESTIMATORS[kind])
    accepted = estimator().get_params()
    params = _parameters(args, kind, table, accepted) | fixed
    if kind in POLYNOMIALS and args.standardize:
        raise ValueError("--standardize is for SVMs: a polynomial works in any units")
    by_default = kind not in POLYNOMIALS and bool(table.feature_names)  # a LIBSVM file has none
    if not (by_default if args.standardize is None else args.standardize):
        if kind not in POLYNOMIALS and args.standardize is None:
            _suggest_scaling(table)
        return lambda: estimator(**params)
    if kind in REGRESSORS and (spread := float(f"{np.std(table.y):.3g}")):
        # The usual C and epsilon, applied to a standardised target.
        usual = {"C": spread, "epsilon": spread / 10}
        params = {name: usual[name] for name in usual.keys() & accepted.keys()} | params
    return lambda: polysep.Standardized(estimator(**params))


def _suggest_scaling(table: Table) -> None:
    if table.X.shape[1] <= 1000:
        spans = np.ptp(column_ranges(table.X), axis=0)
        if spans.any() and (ratio := spans.max() / spans[spans > 0].min()) > 50:
            tell("note", f"the features' ranges differ {ratio:.0f}-fold; --standardize may help")


def fit_model(model: Any, table: Table, **options: Any) -> Any:
    try:
        return model.fit(table.X, table.y, **options)
    except polysep.NotSeparableError as error:
        lines = [row + 1 if table.lines is None else table.lines[row] for row in error.rows]
        proof = f" Even these cannot be separated: {list_lines(lines, 20)}." if lines else ""
        raise ValueError(
            f"the classes are not separable, so there is no hard margin.{proof} Use a finite --C"
        ) from None
