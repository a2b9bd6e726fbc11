"""Reads the rows to predict, and matches their columns to those that the model was fitted to."""

import argparse
import contextlib
import dataclasses
from typing import NamedTuple

import numpy as np

from polysep._checks import dense
from polysep._cli.data import is_libsvm, read_libsvm_table, read_sheet
from polysep._cli.saved import Saved
from polysep._tables.columns import Label, find_column, find_features, find_label
from polysep._tables.sheet import Sheet
from polysep._tables.table import Table, naming, tabulate
from polysep._tables.writer import CsvWriter

_WIDEST_ECHO = 100  # a LIBSVM file with more features is not repeated in the output


class Input(NamedTuple):
    table: Table
    labelled: Table | None  # the rows whose true label is known
    # What the output repeats: a table's rows as text, or a LIBSVM file's numbers.
    header: list[str]
    rows: np.ndarray | None
    columns: list[np.ndarray]


def read_input(args: argparse.Namespace, saved: Saved) -> Input:
    if is_libsvm(args):
        return _read_libsvm(args, saved)
    with naming(args.data):
        return _read_table(args, saved)


def _read_table(args: argparse.Namespace, saved: Saved) -> Input:
    sheet = read_sheet(args)
    features = _match_features(sheet, saved, args.features)
    table = tabulate(sheet, features, None, args.decimal, args.drop_missing)
    _check_units(sheet, saved, features, table.X)
    table.notes = list(table.notes)
    labelled = None
    if args.label:
        labelled = tabulate(sheet, [], find_label(sheet, args.label), args.decimal, True)
    elif (label := _match_label(sheet, saved, features)) and any(sheet.sampled(label.column)):
        with contextlib.suppress(ValueError):  # as when the results are not in yet
            labelled = tabulate(sheet, [], label, table.decimal, True)
    rows = CsvWriter(table.decimal).sheet_rows(sheet, table.lines)
    return Input(table, labelled, sheet.names, rows, [])


def _read_libsvm(args: argparse.Namespace, saved: Saved) -> Input:
    count = saved.model.n_features_in_
    table, first_index = read_libsvm_table(args, saved.first_index, count)
    rows, columns = table.X.shape
    if (saved.width or saved.names) and columns > count:
        raise ValueError(
            f"{args.data} has {columns} features, but the model was fitted to a table with {count}"
        )
    table.lines = np.arange(rows)
    if columns > _WIDEST_ECHO:
        return Input(table, table, ["label"], None, [table.y])
    header = ["label", *(f"feature {at + first_index}" for at in range(columns))]
    return Input(table, table, header, None, [table.y, dense(table.X)])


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
