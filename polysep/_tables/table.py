"""``read_table``, its steps and its result."""

import contextlib
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from polysep._tables import cells as spelling
from polysep._tables.columns import COMPARISONS, Columns, Label, find_features, find_label
from polysep._tables.convert import Conversion, convert
from polysep._tables.records import Source, open_text
from polysep._tables.sheet import Sheet, find_sheet


@dataclass(eq=False)
class Table:
    """Features and labels, with their names and origin. It unpacks as ``X, y``."""

    X: Any
    y: Any  # None if no label was asked for
    feature_names: list[str]
    label_name: str = ""
    class_names: list[str] = field(default_factory=list)  # of 0 and 1, for a threshold
    lines: Any = None  # each row's line in the file
    dropped: list[int] = field(default_factory=list)  # the lines that drop_missing skipped
    notes: list[str] = field(default_factory=list)
    decimal: str = "."

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))


@contextlib.contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name in front of a complaint about its content."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def _open_source(content: bytes, delimiter: str | None, sheet: str | None) -> Source:
    if content.startswith(b"PK\x03\x04"):
        from polysep._tables.workbook import Workbook

        return Workbook(content, sheet)
    if sheet is not None:
        raise ValueError("only an xlsx workbook has sheets, and this is not one")
    return open_text(content, delimiter)


def open_sheet(
    path: str | os.PathLike[str],
    header: bool | None,
    names: Sequence[str] | None,
    delimiter: str | None,
    sheet: str | None,
) -> Sheet:
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise ValueError(f"the delimiter must be one character, and no quote; got {delimiter!r}")
    with open(os.fspath(path), "rb") as file:
        opened = find_sheet(_open_source(file.read(), delimiter, sheet), header)
    if names is not None:
        if isinstance(names, str) or not 0 <= len(names) - opened.width <= opened.ends_empty:
            raise ValueError(f"expected a name for each of its {opened.width} columns; got {names}")
        opened.ends_empty = False
        opened.names, opened.named = [spelling.tidy(name) for name in names], [True] * len(names)
    return opened


def tabulate(
    sheet: Sheet, features: list[int], label: Label | None, decimal: str | None, drop_missing: bool
) -> Table:
    if decimal not in (None, *spelling.MARKS):
        raise ValueError(f"the decimal mark must be '.' or ','; got {decimal!r}")
    done = convert(sheet, features, label, decimal, drop_missing)
    table = Table(done.X, done.labels, [sheet.names[column] for column in features])
    table.lines, table.dropped, table.notes = done.lines, done.dropped, sheet.notes
    table.decimal = done.mark
    if label:
        table.label_name, table.class_names = str(label), label.class_names()
        table.y = _compare(done, label) if label.comparison else whole_if_possible(done.labels)
    return table


def _compare(done: Conversion, label: Label) -> NDArray[np.int64]:
    value: Any = label.value
    if done.labels.dtype.kind == "f":
        value = spelling.to_number(label.value, spelling.proven_mark([label.value]) or done.mark)
        if value is None:
            raise ValueError(f"{label.name} holds numbers, and {label.value!r} is not one")
    return np.asarray(COMPARISONS[label.comparison][0](done.labels, value), dtype=np.int64)


def whole_if_possible(labels: NDArray[Any]) -> NDArray[Any]:
    if labels.dtype.kind == "f" and max(labels.max(), -labels.min()) <= 2**53:
        whole = labels.astype(np.int64)
        if (whole == labels).all():
            return whole
    return labels


def read_table(
    path: str | os.PathLike[str],
    features: Columns | None = None,
    label: str | int | Literal[False] | None = None,
    *,
    drop_missing: bool = False,
    header: bool | None = None,
    names: Sequence[str] | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read features and labels from a CSV, text, ARFF or xlsx table.

    Columns are chosen by name, or by number from 1. ``features`` defaults to every numeric column
    but the label. ``label`` defaults to the last column; a comparison such as ``"G3>=10"`` gives
    ones and zeros, and ``False`` reads no label. ``header``, ``delimiter``, ``decimal`` and
    ``sheet`` are found from the file unless given. ``names`` take the place of a header.

    A missing or non-numeric cell is a ValueError that names its line and column, unless
    ``drop_missing`` skips its row. Anything else that is left out is told in a warning.
    """
    with naming(path):
        opened = open_sheet(path, header, names, delimiter, sheet)
        target = None if label is False else find_label(opened, label)
        columns = find_features(opened, features, target)
        table = tabulate(opened, columns, target, decimal, drop_missing)
    for note in table.notes:
        warnings.warn(f"{os.fspath(path)}: {note}", stacklevel=2)
    return table
