"""Converts cells to numbers and labels, and names the line and column of any that will not."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polysep._core.bindings.scan import number_labels
from polysep._tables import cells as spelling
from polysep._tables.columns import Label
from polysep._tables.records import Record, Text
from polysep._tables.sheet import Sheet, filled_width
from polysep._tables.shortcut import LONGEST_LABEL, read_if_clean

_DROP_HINT = "--drop-missing skips such rows"


class Conversion(NamedTuple):
    X: NDArray[np.float64]
    labels: Any  # float64, text, or None
    lines: NDArray[np.intp]
    dropped: list[int]
    mark: str


class _Job(NamedTuple):
    sheet: Sheet
    features: list[int]
    label: Label | None
    text_label: bool
    mark: str
    drop_missing: bool


def convert(
    sheet: Sheet, features: list[int], label: Label | None, decimal: str | None, drop_missing: bool
) -> Conversion:
    text_label = label is not None and _holds_text(sheet, label)
    numeric = features if label is None or text_label else [*features, label.column]
    mark = decimal or _decimal_mark(sheet, numeric)
    job = _Job(sheet, features, label, text_label, mark, drop_missing)
    clean = read_if_clean(sheet, features, label, text_label, mark) if sheet.is_long else None
    if clean is None or any("%" in cell for cell in _cells_in(clean.others, numeric)):
        done = _convert_rows(job, sheet.rows, 0)
    else:
        done = Conversion(clean.X, clean.labels, clean.lines, [], mark)
        if clean.others:
            done = _merged(done, _convert_rows(job, clean.others, len(clean.lines)))
    if label and text_label:
        _check_spellings(sheet, label, done.labels, done.lines)
    return done


def _merged(most: Conversion, rest: Conversion) -> Conversion:
    places = np.searchsorted(most.lines, rest.lines)

    def merge(first: Any, second: Any) -> Any:
        if first is None or not len(second):
            return first
        return np.insert(first.astype(np.result_type(first, second), copy=False), places, second, 0)

    return Conversion._make([*map(merge, most[:3], rest[:3], strict=True), rest.dropped, rest.mark])


def _holds_text(sheet: Sheet, label: Label) -> bool:
    if label.comparison not in ("", "==", "!="):
        return False
    cells = list(sheet.sampled(label.column))
    codes = {cell for cell in cells if len(cell) > 15 and cell.isdecimal()}
    if len(set(map(float, codes))) < len(codes):  # as numbers, two classes would become one
        return True
    return sum(map(spelling.is_text, cells)) > sum(map(spelling.is_number, cells))


def _cells_in(rows: list[Record], columns: list[int]) -> Iterator[str]:
    return (cells[column] for _, cells in rows for column in columns if column < len(cells))


def _decimal_mark(sheet: Sheet, columns: list[int]) -> str:
    """The mark that the cells prove. 1,234 proves none, nor does 1.234 between semicolons."""
    if mark := spelling.proven_mark(_cells_in(sheet.sample, columns)):
        return mark
    doubtful = ",." if sheet.source.delimiter == ";" else ","
    if isinstance(source := sheet.source, Text):
        raw = source.contents.raw
        bare_commas = source.delimiter == "," and source.quote.encode() not in raw
        if bare_commas or not any(each.encode() in raw for each in doubtful):
            return "."
    if mark := spelling.proven_mark(_cells_in(sheet.rows, columns)):
        return mark
    for (line, cells), column in itertools.product(sheet.rows, columns):
        cell = cells[column] if column < len(cells) else ""
        if any(each in cell for each in doubtful) and spelling.is_number(cell):
            readings = " or ".join(f"{spelling.to_number(cell, m):.15g}" for m in spelling.MARKS)
            raise ValueError(
                f"line {line}, {sheet.describe(column)}: {cell!r} could be {readings}; "
                "give the decimal mark with --decimal . or --decimal ,"
            )
    return "."


def _convert_rows(job: _Job, rows: list[Record], clean_rows: int) -> Conversion:
    """`clean_rows` counts the table's other rows, which are converted already."""
    sheet, features, label, text_label, mark, drop_missing = job
    columns = [*features, label.column] if label else features
    grid = list(zip(*(_full_row(sheet, record) for record in rows), strict=True))
    lines = np.array([record.line for record in rows], dtype=np.intp)
    values = np.zeros((len(rows), len(columns)))
    for at, column in enumerate(columns):
        if text_label and at == len(features):
            missing = set(filter(spelling.is_missing, set(grid[column])))
            values[[cell in missing for cell in grid[column]], at] = np.nan
        else:
            values[:, at] = _numbers(grid[column], mark)
            _check_percentages(sheet, column, grid[column], values[:, at], lines)

    bad = np.isnan(values).any(axis=1)
    none_left = bad.all() and not clean_rows
    if bad.any() and (not drop_missing or none_left):
        row = int(bad.argmax())
        fault = _describe_fault(sheet, rows[row], columns[np.isnan(values[row]).argmax()], mark)
        others = f"{bad.sum()} of {len(rows) + clean_rows} rows have such a fault"
        raise ValueError(f"{fault} ({others}{'' if none_left else '; ' + _DROP_HINT})")
    labels = values[~bad, -1] if label else None
    if label and text_label:
        longest = max(grid[label.column], key=len)
        if len(longest) > LONGEST_LABEL:  # NumPy would give every row that much room
            raise ValueError(
                f"line {lines[grid[label.column].index(longest)]}, {sheet.describe(label.column)}: "
                f"a label may have {LONGEST_LABEL} characters, and this has {len(longest)}"
            )
        labels = np.array(grid[label.column])[~bad]
    X = np.ascontiguousarray(values[~bad, : len(features)])
    return Conversion(X, labels, lines[~bad], lines[bad].tolist(), mark)


def _full_row(sheet: Sheet, record: Record) -> list[str]:
    """The row's cells. In a short row none can be trusted to be in its column, so all are empty."""
    line, cells = record
    if len(cells) == sheet.width:
        return cells
    if filled_width(cells) > sheet.width:
        raise ValueError(
            f"line {line} has {filled_width(cells)} cells, but the table has {sheet.width} "
            "columns; quote cells that hold the delimiter"
        )
    return cells[: sheet.width] if len(cells) > sheet.width else [""] * sheet.width


def _numbers(cells: tuple[str, ...], mark: str) -> NDArray[np.float64]:
    """The cells' numbers, with NaN for any that is not a finite number."""
    if mark == "." and "_" not in "".join(cells):  # Python would take 1_0 for 10
        with contextlib.suppress(ValueError):
            numbers = np.array(cells, dtype=np.float64)
            return np.where(np.isfinite(numbers), numbers, np.nan)
    known = {cell: spelling.to_number(cell, mark) for cell in set(cells)}
    return np.array([known[cell] for cell in cells], dtype=np.float64)


def _describe_fault(sheet: Sheet, record: Record, column: int, mark: str) -> str:
    line, cells = record
    if len(cells) < sheet.width:
        return f"line {line} ends before {sheet.describe(len(cells))}"
    cell, place = cells[column], f"line {line}, {sheet.describe(column)}"
    if spelling.lacks_number(cell):
        return f"{place}: the value is missing" + (f", written {cell!r}" if cell else "")
    if spelling.is_number(cell):
        return f"{place}: {cell!r} does not use this table's decimal mark, {mark!r}"
    if re.fullmatch(r"(?i)[-+]?(inf|infinity|[\d.]+e\+?\d+)", cell):
        return f"{place}: {cell!r} is infinite"
    return f"{place}: {cell[:60]!r} is not a number"


def _check_percentages(
    sheet: Sheet,
    column: int,
    cells: tuple[str, ...],
    numbers: NDArray[np.float64],
    lines: NDArray[np.intp],
) -> None:
    if "%" not in "".join(cells):
        return
    percent = np.array([cell.endswith("%") for cell in cells])
    counts = np.isfinite(numbers) & (numbers != 0)
    if not (percent & counts).any():
        return
    marked, plain = (percent & counts).argmax(), (~percent & counts).argmax()
    if (~percent & counts).any():
        raise ValueError(
            f"{sheet.describe(column)} has {cells[marked]!r} on line {lines[marked]} but "
            f"{cells[plain]!r} on line {lines[plain]}; write % on every value or on none"
        )
    sheet.percentages.add(column)
    example = f"{cells[marked]} is {numbers[marked]:g}"
    sheet.notes.append(f"read the percentages in {sheet.names[column]} as fractions: {example}")


def _check_spellings(
    sheet: Sheet, label: Label, labels: NDArray[np.str_], lines: NDArray[np.intp]
) -> None:
    """Refuse "pass" beside "Pass", which would be two classes. Single letters may differ so."""
    seen: dict[str, int] = {}
    for row in number_labels(labels)[1]:
        name = str(labels[row])
        other = seen.setdefault(spelling.loosely(name) if len(name) > 1 else name, row)
        if other != row:
            raise ValueError(
                f"{sheet.describe(label.column)} has {str(labels[other])!r} on line {lines[other]} "
                f"but {name!r} on line {lines[row]}; spell each label one way"
            )
