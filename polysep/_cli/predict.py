"""``polysep predict``."""

import argparse
import codecs
import sys
from typing import Any

import numpy as np

from polysep._atomic import replacing
from polysep._checks import dense
from polysep._cli.data import add_data_arguments, tell_notes
from polysep._cli.matching import Input, read_input
from polysep._cli.output import check_outputs, say, tell
from polysep._cli.report import percent
from polysep._cli.saved import Saved, is_libsvm_model, open_saved
from polysep._summaries import innermost, rmse, short
from polysep._tables.table import Table
from polysep._tables.writer import CsvWriter

SUMMARY = "apply a saved model, and write the input rows with its predictions as CSV"
USAGE = "MODEL DATA [--out CSV] [options]"
EXAMPLES = """
  polysep predict pass.model next-term.csv
  polysep predict pass.model next-term.xlsx --features Midterm,Absent --out forecast.csv
  polysep predict guide.model svmguide1.t --out predictions.csv"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model saved by polysep or by LIBSVM")
    parser.add_argument("--out", "-o", metavar="CSV", help="write here instead of to stdout")
    add_data_arguments(parser, "default: as in training", "the truth, to score against")


def run(args: argparse.Namespace) -> None:
    check_outputs([args.model, args.data], [args.out])
    saved = open_saved(args.model)
    given = read_input(args, saved)
    table = given.table
    tell_notes(table)
    outside = _outside_range(saved, table)
    if table.X.shape[1] > saved.model.n_features_in_ and not is_libsvm_model(args.model):
        saved.model, table.X = _meet_unseen_features(saved.model, table.X)
    if hasattr(saved.model, "equation"):
        table.X = dense(table.X)

    predicted = saved.model.predict(table.X)
    results = _results(saved, table.X, predicted)
    if outside is not None:
        results["outside_range"] = outside
    _write(args.out, given, results)
    if args.out:
        say(f"Wrote {len(predicted)} rows to {args.out}")
    if outside is not None and (count := np.count_nonzero(outside)):
        tell("note", f"outside the training range: {count} of {len(outside)} rows")
    if given.labelled is not None:
        _tell_score(saved.model, table, given.labelled, predicted)


def _meet_unseen_features(model: Any, X: Any) -> tuple[Any, Any]:
    """They were zero in training, so they add to a distance, unless scaling has dropped them."""
    from polysep._formats.imported import folded, widened

    count, svm = model.n_features_in_, innermost(model)
    if getattr(svm, "kernel", "") == "rbf" and not hasattr(model, "scale_"):
        return widened(svm, type(svm)), folded(X, count)
    tell("note", f"ignored features past the model's {count}")
    return model, X[:, :count]


def _outside_range(saved: Saved, table: Table) -> np.ndarray | None:
    """For each row, the features that lie beyond what training saw."""
    if saved.range is None:
        tell("note", "this model does not record its training range, so no row is marked")
        return None
    rows, columns = _cells_outside(table.X, saved.range)
    marks = np.full(table.X.shape[0], "", dtype=object)
    first = 0 if saved.first_index == 0 else 1
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        name = table.feature_names[column] if table.feature_names else f"feature {column + first}"
        marks[row] += f" & {name}" if marks[row] else name
    return marks


def _cells_outside(X: Any, ends: np.ndarray) -> tuple[np.ndarray, ...]:
    low, high = np.pad(ends, [(0, 0), (0, X.shape[1] - ends.shape[1])])
    if isinstance(X, np.ndarray):
        return np.nonzero((low > X) | (high < X))
    entries = X.tocoo()
    beyond = (entries.data < low[entries.col]) | (entries.data > high[entries.col])
    beyond &= entries.data != 0
    never_zero = np.flatnonzero((low > 0) | (high < 0))
    zero_rows, zeros = np.nonzero(X[:, never_zero].toarray() == 0)
    return np.r_[entries.row[beyond], zero_rows], np.r_[entries.col[beyond], never_zero[zeros]]


def _results(saved: Saved, X: Any, predicted: np.ndarray) -> dict[str, np.ndarray]:
    model = saved.model
    classes = getattr(model, "classes_", np.empty(0))
    names = saved.label.class_names() if saved.label and len(classes) == 2 else []
    results = {"predicted": np.array(names)[predicted.astype(np.intp)] if names else predicted}
    if hasattr(model, "boundary"):
        results["score"] = X[:, -1] - model.boundary(X[:, :-1])
    elif hasattr(model, "decision_function"):
        score = model.decision_function(X)
        if score.ndim == 1:
            results["score"] = score
        elif innermost(model).decision_function_shape == "ovr":
            order = np.argsort(classes)
            places = order[np.searchsorted(classes, predicted, sorter=order)]
            results["score"] = score[np.arange(len(score)), places]
    if hasattr(model, "predict_proba"):
        for name, chances in zip(names or classes.tolist(), model.predict_proba(X).T, strict=True):
            results[f"p({name})"] = chances
    return results


def _write(path: str | None, given: Input, results: dict[str, np.ndarray]) -> None:
    header = list(given.header)
    for name in results:
        while name in header:
            name = f"polysep_{name}"
        header.append(name)
    columns = [*given.columns, *results.values()]
    blocks = CsvWriter(given.table.decimal).blocks(header, given.rows, columns)
    if path is None:
        sys.stdout.buffer.writelines(map(str.encode, blocks))
        return
    texts = list(blocks)
    with replacing(path) as file:
        if not all(map(str.isascii, texts)):  # Excel needs the mark to recognise UTF-8
            file.write(codecs.BOM_UTF8)
        file.writelines(map(str.encode, texts))


def _tell_score(model: Any, table: Table, labelled: Table, predicted: np.ndarray) -> None:
    _, ours, theirs = np.intersect1d(table.lines, labelled.lines, True, return_indices=True)
    truth, predicted = labelled.y[theirs], predicted[ours]
    if not len(truth) or hasattr(model, "offset_"):  # a one-class model learns no labels
        return
    if not hasattr(model, "classes_"):
        if truth.dtype.kind != "U":
            tell("note", f"RMS error {short(rmse(truth, predicted), 4)} on {len(truth)} rows")
    elif unknown := sorted(set(truth.tolist()) - set(model.classes_.tolist()), key=str):
        known = model.classes_.tolist()
        tell("note", f"no accuracy: the file has labels {unknown[:5]}, and the model {known[:30]}")
    else:
        right = int(np.sum(truth == predicted))
        tell("note", f"accuracy {percent(right / len(truth))} ({right} of {len(truth)} rows)")
