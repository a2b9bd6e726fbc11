"""``polysep predict``."""

import argparse
import contextlib
import csv
import dataclasses
import io
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from polysep._atomic import replacing
from polysep._cli.data import add_data_arguments, is_libsvm, read_sheet, read_sparse, tell_notes
from polysep._cli.output import check_outputs, say, tell
from polysep._cli.report import percent
from polysep._cli.saved import Saved, is_libsvm_model, open_saved
from polysep._summaries import innermost, rmse, short
from polysep._tables.cells import is_number
from polysep._tables.columns import Label, find_column, find_features, find_label
from polysep._tables.sheet import Sheet
from polysep._tables.table import Table, naming, tabulate

SUMMARY = "apply a saved model, and write the input rows with its predictions as CSV"
USAGE = "MODEL DATA [--out CSV] [options]"
EXAMPLES = """
  polysep predict pass.model next-term.csv
  polysep predict pass.model next-term.xlsx --features Midterm,Absent --out forecast.csv
  polysep predict guide.model svmguide1.t --out predictions.csv"""

_WIDEST_ECHO = 100  # a LIBSVM file with more features is not repeated in the output


class Input(NamedTuple):
    table: Table
    header: list[str]
    rows: Iterable[list[str]]
    labelled: Table | None  # the rows whose true label is known


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model saved by polysep or by LIBSVM")
    parser.add_argument("--out", "-o", metavar="CSV", help="write here instead of to stdout")
    add_data_arguments(parser, "default: as in training", "the truth, to score against")


def run(args: argparse.Namespace) -> None:
    check_outputs([args.model, args.data], [args.out])
    saved = open_saved(args.model)
    if is_libsvm(args):
        given = _read_libsvm(args, saved)
    else:
        with naming(args.data):
            given = _read_table(args, saved)
    table = given.table
    tell_notes(table)
    outside = _outside_range(saved, table)
    if table.X.shape[1] > saved.model.n_features_in_ and not is_libsvm_model(args.model):
        saved.model, table.X = _meet_unseen_features(saved.model, table.X)
    if hasattr(saved.model, "equation") and not isinstance(table.X, np.ndarray):
        table.X = table.X.toarray()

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


def _match_features(sheet: Sheet, saved: Saved, wanted: str | None) -> list[int]:
    count = saved.model.n_features_in_
    if wanted is None and saved.names and any(sheet.named):
        return [find_column(sheet, name) for name in saved.names]
    if wanted is not None:
        columns = find_features(sheet, wanted, None)
    elif sheet.width == saved.width:
        columns = saved.columns
    elif saved.label and sheet.width + 1 == saved.width:  # the same table without its label
        if sheet.ends_empty and sheet.width in saved.columns:
            raise ValueError(
                f"either column {saved.width} is empty or the label is absent; "
                "list the features' columns in the model's order with --features"
            )
        columns = [column - (column > saved.label.column) for column in saved.columns]
    else:
        columns = list(range(sheet.width))
        if saved.width is None and sheet.width == count + 1:
            columns.pop()
    if len(columns) != count:
        names = f" ({', '.join(saved.names)})" if saved.names else ""
        raise ValueError(
            f"the model takes {count} features{names}, not {len(columns)}; "
            "list their columns in the model's order with --features"
        )
    if wanted is None and (saved.names or any(sheet.named)):
        used = ", ".join(sheet.names[column] for column in columns)
        sheet.notes.append(f"matched the features by position, for want of names: {used}")
    return columns


def _match_label(sheet: Sheet, saved: Saved, features: list[int]) -> Label | None:
    label = saved.label
    if label is None:
        return None
    if saved.names and any(sheet.named):
        found = sheet.columns_named(label.name)
    else:
        found = [label.column] if sheet.width == saved.width else []
    if len(found) != 1 or found[0] in features:
        return None
    return dataclasses.replace(label, column=found[0])


def _check_units(sheet: Sheet, saved: Saved, features: list[int], X: np.ndarray) -> None:
    """85% is 0.85, so it does not go with a plain 85 in the other file."""
    for at, (column, before) in enumerate(zip(features, saved.percentages, strict=False)):
        if saved.range is None or before == (column in sheet.percentages):
            continue
        marked, plain = (saved.range[:, at], X[:, at])[:: 1 if before else -1]
        if abs(plain).max() > 2 * max(1, abs(marked).max()):
            raise ValueError(
                f"{sheet.describe(column)} was written {'with' if before else 'without'} % in "
                "training, and 85% is read as 0.85; write it the same way here"
            )


def _read_table(args: argparse.Namespace, saved: Saved) -> Input:
    sheet = read_sheet(args)
    features = _match_features(sheet, saved, args.features)
    records = sheet.rows
    table = tabulate(sheet, features, None, args.decimal, args.drop_missing)
    _check_units(sheet, saved, features, table.X)
    table.notes = list(table.notes)
    labelled = None
    if args.label:
        labelled = tabulate(sheet, [], find_label(sheet, args.label), args.decimal, True)
    elif label := _match_label(sheet, saved, features):
        with contextlib.suppress(ValueError):  # as when the results are not in yet
            labelled = tabulate(sheet, [], label, table.decimal, True)
    dropped = set(table.dropped)
    rows = (cells[: sheet.width] for line, cells in records if line not in dropped)
    return Input(table, sheet.names, rows, labelled)


def _read_libsvm(args: argparse.Namespace, saved: Saved) -> Input:
    table, first_index = read_sparse(args, saved.first_index)
    if (saved.width or saved.names) and table.X.shape[1] > saved.model.n_features_in_:
        raise ValueError(
            f"{args.data} has {table.X.shape[1]} features, but the model was fitted to a table "
            f"with {saved.model.n_features_in_}"
        )
    rows, columns = table.X.shape[0], max(table.X.shape[1], saved.model.n_features_in_)
    table.X.resize(rows, columns)
    table.lines = np.arange(rows)
    echoed = table.X[:, : columns if columns <= _WIDEST_ECHO else 0].toarray()
    header = ["label", *(f"feature {at + first_index}" for at in range(echoed.shape[1]))]
    cells = zip(table.y.tolist(), map(np.ndarray.tolist, echoed), strict=True)
    return Input(table, header, ([str(y), *map(str, row)] for y, row in cells), table)


def _outside_range(saved: Saved, table: Table) -> np.ndarray | None:
    """For each row, the features that lie beyond what training saw."""
    if saved.range is None:
        tell("note", "this model does not record its training range, so no row is marked")
        return None
    X = table.X
    low, high = np.pad(saved.range, [(0, 0), (0, X.shape[1] - saved.range.shape[1])])
    if isinstance(X, np.ndarray):
        rows, columns = np.nonzero((low > X) | (high < X))
    else:
        entries = X.tocoo()
        beyond = (entries.data < low[entries.col]) | (entries.data > high[entries.col])
        beyond &= entries.data != 0
        never_zero = np.flatnonzero((low > 0) | (high < 0))
        zero_rows, zeros = np.nonzero(X[:, never_zero].toarray() == 0)
        rows = np.concatenate([entries.row[beyond], zero_rows])
        columns = np.concatenate([entries.col[beyond], never_zero[zeros]])
    marks = np.full(X.shape[0], "", dtype=object)
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        first = 0 if saved.first_index == 0 else 1
        name = table.feature_names[column] if table.feature_names else f"feature {column + first}"
        marks[row] += f" & {name}" if marks[row] else name
    return marks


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


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # csv would leave a lone \r unquoted
    is_formula = len(cell) > 1 and cell[0] in "=+-@\t" and not is_number(cell)
    return f"'{cell}" if is_formula else cell


def _write(path: str | None, given: Input, results: dict[str, np.ndarray]) -> None:
    mark = given.table.decimal
    header = list(given.header)
    for name in results:
        while name in header:
            name = f"polysep_{name}"
        header.append(name)
    columns = [
        [repr(value).replace(".", mark) for value in column.tolist()]
        if column.dtype.kind in "fiu"
        else [_as_text(str(value)) for value in column.tolist()]
        for column in results.values()
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if mark == "," else ",", lineterminator="\n")
    writer.writerow(map(_as_text, header))
    for cells, *added in zip(given.rows, *columns, strict=True):
        writer.writerow([*map(_as_text, cells), *added])
    content = text.getvalue()
    if path is None:
        sys.stdout.buffer.write(content.encode())
        return
    with replacing(path) as file:  # Excel needs a byte-order mark to recognise UTF-8
        file.write(content.encode("ascii" if content.isascii() else "utf-8-sig"))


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
