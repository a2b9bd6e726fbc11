"""What `fit` and `tune` say about a model: facts for --json, and the same facts as text."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from polysep._checks import dense
from polysep._cli.models import POLYNOMIALS
from polysep._summaries import innermost, short
from polysep._tables.table import Table

type Facts = dict[str, Any]
type Entries = Iterator[tuple[str, str]]
_MOST_SHOWN = 12
_SVM_RESULTS = ("solver", "dual_objective", "duality_gap", "kkt_violation", "margin")


def feature_names(table: Table) -> list[str]:
    return table.feature_names or [f"feature {at + 1}" for at in range(table.X.shape[1])]


def describe(model: Any, kind: str, table: Table) -> Facts:
    facts: Facts = {"model": kind, "rows": table.X.shape[0], "dropped_rows": len(table.dropped)}
    facts |= {"n_features": table.X.shape[1], "features": table.feature_names}
    if kind != "oneclass":
        facts["label"] = table.label_name
    return facts | (_polynomial(model, kind) if kind in POLYNOMIALS else _svm(model))


def variables(count: int) -> list[str]:
    """Short names for a polynomial's inputs and its result."""
    return [*(["x"] if count == 1 else (f"x{at + 1}" for at in range(count))), "y"]


def _polynomial(model: Any, kind: str) -> Facts:
    names = variables(model.n_features_in_ - (kind == "boundary"))
    facts = {"degree": model.degree_, "solver": model.solver}
    facts |= {"equation": model.equation(names=names), "coef": model.coef_, "loss": model.loss_}
    if kind == "boundary":
        facts |= {"margin": model.margin_, "above": model.above_}
    return facts | {"iterations": model.n_iter_}


def _svm(model: Any) -> Facts:
    svm = innermost(model)
    params = svm.get_params()
    used = {"linear": "", "rbf": "gamma", "sigmoid": "gamma coef0"}.get(svm.kernel)
    shown = [
        "kernel",
        "C",
        "nu",
        "epsilon",
        *("degree gamma coef0" if used is None else used).split(),
    ]
    facts: Facts = {"parameters": {name: params[name] for name in shown if name in params}}
    facts |= {"standardized": hasattr(model, "scale_"), "support_vectors": len(svm.support_)}
    facts |= {name: getattr(svm, f"{name}_") for name in _SVM_RESULTS if hasattr(svm, f"{name}_")}
    if svm.kernel == "linear" and model.n_features_in_ <= 1000:
        facts |= {"coef": dense(model.coef_), "intercept": model.intercept_}
    return facts


def _listed(words: Sequence[str]) -> str:
    more = f" and {len(words) - _MOST_SHOWN} more" if len(words) > _MOST_SHOWN else ""
    return ", ".join(words[:_MOST_SHOWN]) + more


def _data_entries(facts: Facts, table: Table, classes: list[str]) -> Entries:
    dropped = f" ({facts['dropped_rows']} more dropped)" if facts["dropped_rows"] else ""
    yield "Rows", f"{facts['rows']}{dropped}"
    yield "Features", _listed(facts["features"]) or str(facts["n_features"])
    if "label" in facts and table.feature_names:
        yield "Label", facts["label"]
    if classes:
        sizes = zip(classes, facts["class_counts"], strict=True)
        yield "Classes", _listed([f"{name} ({count} rows)" for name, count in sizes])


def _polynomial_entries(facts: Facts, table: Table, classes: list[str]) -> Entries:
    how = (
        "solved exactly"
        if facts["solver"] == "exact"
        else f"{facts['iterations']} steps of descent"
    )
    yield "Model", f"polynomial {facts['model']} of degree {facts['degree']}, {how}"
    yield "Equation", facts["equation"]
    meanings = feature_names(table) + [table.label_name] * (facts["model"] == "regression")
    legend = zip(variables(len(meanings) - 1), meanings, strict=True)
    yield "", "where " + ", ".join(f"{letter} is {name}" for letter, name in legend)
    if "above" in facts:
        upper = facts["classes"].tolist().index(facts["above"])
        yield "Sides", f"{classes[upper]} above the curve; {classes[1 - upper]} on or below it"
        yield "Margin", f"{facts['margin']:.4g} on each side, in units of y"
    yield "Loss", f"{facts['loss']:.6g}"


def _svm_entries(facts: Facts, table: Table) -> Entries:
    settings = ", ".join(
        f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in facts["parameters"].items()
    )
    scaling = "standardised columns" if facts["standardized"] else "columns as they are"
    yield "Model", f"{facts['model']}: {settings}; {scaling}"
    if "coef" in facts and len(facts["coef"]) == 1 and facts["n_features"] <= _MOST_SHOWN:
        terms = zip(facts["coef"][0], feature_names(table), strict=True)
        products = "".join(f" {'-' if w < 0 else '+'} {abs(w):.6g} * {name}" for w, name in terms)
        yield "Equation", f"score = {facts['intercept'][0]:.6g}{products}"
    yield "Support", f"{facts['support_vectors']} vectors"
    if len(facts.get("classes", ())) == 2:
        units = ", in standardised units" if facts["standardized"] else ""
        yield "Margin", f"{np.ravel(facts['margin'])[0]:.4g} wide{units}"
    if "dual_objective" in facts:
        objective, gap = (np.sum(facts[name]) for name in ("dual_objective", "duality_gap"))
        yield "Objective", f"{objective:.7g} (dual), within {gap:.2g} of the primal loss"


def _score_entries(facts: Facts, classes: list[str]) -> Entries:
    rows = facts["rows"]
    if "outliers" in facts:
        yield "Outliers", f"{facts['outliers']} of {rows} ({facts['outliers'] / rows:.1%})"
        return
    held_out = f"cross-validated, {facts.get('cv_folds')} folds"
    if "rmse" in facts:
        yield "RMS error", f"{short(facts['rmse'], 4)} on the training rows (R2 {facts['r2']:.4f})"
        if "cv_rmse" in facts:
            yield "", f"{short(facts['cv_rmse'], 4)} {held_out}"
        yield "", f"{short(facts['baseline_rmse'], 4)} by always guessing the mean"
    else:
        right = round(facts["accuracy"] * rows)
        yield "Accuracy", f"{percent(right / rows)} on the training rows ({right} of {rows})"
        if "cv_accuracy" in facts:
            yield "", f"{percent(facts['cv_accuracy'])} {held_out}"
        majority = classes[facts["class_counts"].argmax()]
        yield "", f"{percent(facts['baseline_accuracy'])} by always guessing {majority}"
    if "recall" in facts:
        caught = classes[facts["classes"].tolist().index(facts["recall_of"])]
        yield "Recall", f"{percent(facts['recall'])} of the training rows of class {caught}"
    elif "cv_folds" not in facts and "best_params" not in facts:
        yield "", "(--cv 5 adds a cross-validated figure)"


def percent(share: float) -> str:
    """One decimal, or as many as it takes not to round a mistake up to 100%."""
    texts = (f"{share:.{digits}%}" for digits in range(1, 9))
    return next(text for text in texts if share == 1 or not text.startswith("100"))


def grid_lines(corner: str, columns: list[str], rows: list[str], cells: Any) -> list[str]:
    body = [[name, *map(str, row)] for name, row in zip(rows, cells, strict=True)]
    lines = [[corner, *columns], *body]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.rjust, line, widths, strict=True)) for line in lines]


def _confusion_entries(facts: Facts, classes: list[str]) -> Entries:
    yield "Confusion", "cross-validated" if "cv_folds" in facts else "on the training rows"
    if len(classes) > 30:
        yield "", "(too wide to show: see --json)"
        return
    for line in grid_lines("actual \\ predicted", classes, classes, facts["confusion"]):
        yield "", line


def as_text(
    facts: Facts,
    table: Table,
    written: Sequence[str | None],
    search: Sequence[tuple[str, str]] = (),
) -> list[str]:
    classes = table.class_names or [str(label) for label in facts.get("classes", ())]
    classes = classes if "classes" in facts else []
    entries = [*_data_entries(facts, table, classes), *search]
    if "equation" in facts:
        entries += _polynomial_entries(facts, table, classes)
    else:
        entries += _svm_entries(facts, table)
    entries += _score_entries(facts, classes)
    if classes:
        entries += _confusion_entries(facts, classes)
    if any(written):
        entries.append(("Wrote", ", ".join(filter(None, written))))
    return [f"{title:<11}{text}" for title, text in entries]
